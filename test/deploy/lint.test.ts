import { execFile } from 'node:child_process';
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { pythonWith } from '../support/python-env.ts';
import { startCdk } from './cdk.ts';

const CFN_LINT_VERSION = '1.64.0';
const IGNORED = {
  W3005: 'CDK adds a DependsOn for a function on its role, beside the reference that implies it',
};

let cdk;
let templateFile;

beforeAll(async () => {
  cdk = await startCdk();
  const sources = 'order=arn:aws:sns:us-east-1:111122223333:orders,stock=arn:aws:sqs:us-east-1:111122223333:stock';
  await cdk.run(['synth', '--quiet'], { sources, alertEmails: 'oncall@example.com' });
  templateFile = join(cdk.assembly, 'bmq.template.json');
});
afterAll(() => cdk.close());

test('the template that `cdk synth` makes offline passes cfn-lint', async () => {
  const python = await pythonWith(`cfn-lint-${CFN_LINT_VERSION}`, [`cfn-lint==${CFN_LINT_VERSION}`]);
  const args = ['--format', 'json', '--template', templateFile, '--ignore-checks', ...Object.keys(IGNORED)];
  const lint = promisify(execFile)(python, ['-c', 'from cfnlint.runner import main; main()', ...args]);
  const { stdout } = await lint.catch((error) => error);
  expect(JSON.parse(stdout).map(({ Rule, Message }) => `${Rule.Id} ${Message}`)).toEqual([]);
});

test('the deliver bundle has at most 1.2 MB', async () => {
  const { Resources } = JSON.parse(await readFile(templateFile, 'utf8'));
  const { Metadata } = Object.values(Resources).find(({ Properties }) => Properties.FunctionName === 'bmq-deliver');
  expect((await stat(join(cdk.assembly, Metadata['aws:asset:path'], 'index.mjs'))).size).toBeLessThan(1_200_000);
});
