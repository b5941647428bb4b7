import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

export const AUTHORITY = 'basicConstraints=critical,CA:true';

/** Makes certificates with openssl, in a folder that goes when the file's tests have run. */
export function useCertificates() {
  const dir = mkdtempSync(join(tmpdir(), 'bmq-certificates-'));
  afterAll(() => rmSync(dir, { recursive: true }));
  const read = (file) => readFileSync(join(dir, file), 'utf8');
  const openssl = (line) => execFileSync('openssl', line.split(' '), { cwd: dir, stdio: 'pipe' });

  /** Good for two days. Without an `issuer` it is self-signed. */
  function issue(name, issuer, extension = 'extendedKeyUsage=clientAuth') {
    writeFileSync(join(dir, 'extensions'), extension);
    openssl(
      `req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} -keyout ${name}.key -out request`,
    );
    const signer = issuer ? `-CA ${issuer}.pem -CAkey ${issuer}.key -CAcreateserial` : `-signkey ${name}.key`;
    openssl(`x509 -req -in request ${signer} -days 2 -extfile extensions -out ${name}.pem`);
    return { cert: read(`${name}.pem`), key: read(`${name}.key`) };
  }
  return { dir, read, openssl, issue };
}
