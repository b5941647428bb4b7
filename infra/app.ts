// The app that `npx cdk` runs in a checkout.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App, CfnOutput, Stack } from 'aws-cdk-lib';
import { buildFunctions } from '../scripts/build-functions.ts';
import { Bmq } from './bmq.ts';
import { propsFromContext } from './context.ts';

// Built afresh in a folder of its own, so that nothing stale is deployed and no other build can get in the way.
const handlersDir = mkdtempSync(join(tmpdir(), 'bmq-functions-'));
try {
  await buildFunctions(handlersDir);
  const app = new App();
  const name: string = app.node.tryGetContext('name') ?? 'bmq';
  // Only looking up a VPC needs the account. Without one, synthesis works offline.
  const env = app.node.tryGetContext('vpc') && {
    account: process.env.CDK_DEFAULT_ACCOUNT,
    region: process.env.CDK_DEFAULT_REGION,
  };
  const stack = new Stack(app, name, { env, description: "Delivers business events to merchants' HTTP endpoints" });
  const bmq = new Bmq(stack, 'Bmq', { ...propsFromContext(stack), name, handlersDir });

  const outputs = {
    ApiUrl: bmq.api.url,
    AdminKeySecret: bmq.adminKey.secretArn,
    EventBus: bmq.eventBus.eventBusName,
    AlertTopic: bmq.alertTopic.topicArn,
    TableName: bmq.table.tableName,
  };
  for (const [id, value] of Object.entries(outputs)) new CfnOutput(stack, id, { value });
  app.synth();
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
} finally {
  rmSync(handlersDir, { recursive: true, force: true });
}
