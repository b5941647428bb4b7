import { PublishCommand, type PublishCommandInput } from '@aws-sdk/client-sns';
import { SNS_SUBJECT_LENGTH } from '../../../shared/aws/limits.ts';
import type { Recipient } from '../../../shared/domain/alerts/alert.ts';
import type { SendOutcome } from '../../../shared/domain/alerts/sends.ts';
import type { ControlRuntime } from '../runtime.ts';

type SdkError = NodeJS.ErrnoException & { $metadata?: { httpStatusCode?: number } };

const NEVER_CONNECTED = new Set(['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN']);
const TRANSACTIONAL = { 'AWS.SNS.SMS.SMSType': { DataType: 'String', StringValue: 'Transactional' } };

/** Publishes with one request at most. */
export async function publish(
  { sns, stack }: ControlRuntime,
  { to, audience }: Recipient,
  text: string,
): Promise<SendOutcome> {
  const address: Partial<PublishCommandInput> =
    audience === 'topic'
      ? { TopicArn: stack.alertTopicArn, Subject: text.slice(0, SNS_SUBJECT_LENGTH - 1) }
      : { PhoneNumber: to, MessageAttributes: TRANSACTIONAL };
  const command = new PublishCommand({ ...address, Message: text });

  // The SDK repeats a call whose answer was lost, and SNS would text again. So its retry step sees only a plain error.
  let failure: SdkError | undefined;
  command.middlewareStack.add(
    (next) => (args) =>
      next(args).catch((error) => {
        failure = error;
        throw new Error('The publish failed');
      }),
    { step: 'finalizeRequest', priority: 'low' },
  );
  try {
    await sns.send(command);
    return { status: 'sent' };
  } catch (thrown) {
    const { name, code, $metadata } = failure ?? (thrown as SdkError);
    const notSent = ($metadata?.httpStatusCode ?? 0) >= 400 || NEVER_CONNECTED.has(code ?? '');
    return { status: notSent ? 'failed' : 'unknown', error: code ?? name };
  }
}
