import { expect } from 'vitest';
import { uniqueName } from './clients.ts';
import { refused } from './refusals.ts';

const INVALID = 'InvalidParameterException';
const PhoneNumber = '+12025550123';

export const smsCases = {
  'a transactional text to a phone is accepted': async ({ sns }) => {
    const MessageAttributes = { 'AWS.SNS.SMS.SMSType': { DataType: 'String', StringValue: 'Transactional' } };
    expect((await sns.publish({ PhoneNumber, Message: '接口 down', MessageAttributes })).MessageId).toBeTruthy();
  },
  'a phone number that is not E.164 is refused': refused(INVALID, ({ sns }) =>
    sns.publish({ PhoneNumber: 'call 555-0123', Message: 'x' }),
  ),
  'an empty text is refused': refused(INVALID, ({ sns }) => sns.publish({ PhoneNumber, Message: '' })),
  'a topic can be created twice and published to': async ({ sns }) => {
    const Name = uniqueName();
    const { TopicArn } = await sns.createTopic({ Name });
    expect((await sns.createTopic({ Name })).TopicArn).toBe(TopicArn);
    expect((await sns.publish({ TopicArn, Subject: 'Alert', Message: 'x' })).MessageId).toBeTruthy();
  },
  'a subject over 100 characters is refused': refused(INVALID, async ({ sns }) => {
    const { TopicArn } = await sns.createTopic({ Name: uniqueName() });
    await sns.publish({ TopicArn, Subject: 's'.repeat(101), Message: 'x' });
  }),
  'a missing topic is refused': refused('NotFoundException', ({ sns }) =>
    sns.publish({ TopicArn: `arn:aws:sns:us-east-1:000000000000:${uniqueName()}`, Message: 'x' }),
  ),
  'the account says whether it is in the SMS sandbox': async ({ sns }) => {
    expect((await sns.getSMSSandboxAccountStatus({})).IsInSandbox).toBeTypeOf('boolean');
  },
  'the account gives its SMS attributes': async ({ sns }) => {
    expect((await sns.getSMSAttributes({ attributes: ['MonthlySpendLimit'] })).attributes).toBeTypeOf('object');
  },
};
