export type { AwsClient } from './core/aws-client.ts';
export {
  type Consumer,
  type ConsumerOptions,
  createConsumer,
  type Handler,
  type HandlerOptions,
  type Outcome,
} from './core/dispatch.ts';
export { DeadlineExceeded, NeedRetry, type NeedRetryOptions, OrderingGap, PermanentError } from './core/errors.ts';
export { parseExactJson } from './core/exact-json.ts';
export type { Claim, IdempotencyStore, TransactionalStore } from './core/idempotency-store.ts';
export type { Incoming, Message } from './core/message.ts';
export { atLeastOnce, atMostOnce, type CheckerOptions, exactlyOnce, idempotent, type Mode } from './core/modes.ts';
export { type Batcher, type BatcherOptions, createBatcher } from './patterns/batcher.ts';
export { type Ack, explicitAck } from './patterns/explicit-ack.ts';
export type { Guard, GuardAnswer } from './patterns/guard.ts';
export { mergeUpdate } from './patterns/merge-update.ts';
export type { Row } from './patterns/row.ts';
export { stateGuard } from './patterns/state-guard.ts';
export { timestampGuard } from './patterns/timestamp-guard.ts';
export { versionGuard } from './patterns/version-guard.ts';
export { type LambdaReply, lambdaHandler, nodeListener } from './sources/mounts.ts';
export { createPoller, type Poller, type PollerOptions } from './sources/poller.ts';
export { type QueueRecord, type SqsOptions, sqsHandler } from './sources/sqs.ts';
export { type Receiver, type ReceiverOptions, webhookReceiver } from './sources/webhook.ts';
export { memoryStore } from './stores/memory-store.ts';
