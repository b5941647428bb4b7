import { execFileSync } from 'node:child_process';
import { connect, ROLE_ARN } from '../contract/clients.ts';
import { contractSuite } from '../contract/contract.ts';
import { MINISTACK_DEVIATIONS } from '../contract/deviations.ts';
import { FUNCTION_TIMEOUT_SECONDS, failMarked } from '../contract/function.ts';
import { startMiniStack } from '../support/ministack.ts';

const ZIP_INPUT = `
import io, sys, zipfile
archive = io.BytesIO()
with zipfile.ZipFile(archive, 'w') as files: files.writestr('index.js', sys.stdin.read())
sys.stdout.buffer.write(archive.getvalue())
`;

contractSuite(async () => {
  const ZipFile = execFileSync('python3', ['-c', ZIP_INPUT], { input: `exports.handler = ${failMarked};` });
  const miniStack = await startMiniStack();
  const { lambda } = connect(miniStack);
  const settings = {
    Runtime: 'nodejs24.x',
    Handler: 'index.handler',
    Role: ROLE_ARN,
    Timeout: FUNCTION_TIMEOUT_SECONDS,
  };
  const createFunction = async (FunctionName) =>
    (await lambda.createFunction({ FunctionName, Code: { ZipFile }, ...settings })).FunctionArn;
  return { ...miniStack, createFunction };
}, MINISTACK_DEVIATIONS);
