import { randomUUID } from 'node:crypto';
import type { AlertView } from '../../shared/api/alerts.ts';
import type { DeliveryDetail, DeliveryView } from '../../shared/api/deliveries.ts';
import { VERIFY_MERCHANTS } from '../../shared/api/doctor.ts';
import type { MerchantView } from '../../shared/api/merchants.ts';
import type { MessageTypeView } from '../../shared/api/message-types.ts';
import type { SettingsView } from '../../shared/api/settings.ts';
import { parsePlain } from '../../shared/domain/json/plain.ts';
import { receiptOf } from '../../shared/protocol/receipt.ts';
import { STANDARD_HEADERS, standardSignature } from '../../shared/protocol/standard.ts';
import { type ApiClient, Refusal, refusalOnly } from '../api-client.ts';
import { merchantPath } from '../sync/deployed.ts';
import { type Fixtures, TYPE_PATH } from './fixtures.ts';
import { type Patience, Unmet } from './patience.ts';

export interface Trial {
  readonly api: ApiClient;
  readonly fixtures: Fixtures;
  readonly patience: Patience;
  readonly secrets: Readonly<Record<string, string>>;
  /** The stack's own receiver, which answers with a receipt. */
  readonly givesReceipts: boolean;
  readonly phone: string | undefined;
}

/** Answers with what it saw, or throws `Unmet`. */
export type Check = (trial: Trial) => Promise<string>;

/** A long id, a trailing zero and text outside ASCII: what a careless hop would change. */
const DATA = '{"id":2412345678901234567,"total":10.50,"note":"不要辣"}';
const MAX_ALERT_EVENTS = 100;
const { regular: REGULAR, key: KEY_ACCOUNT } = VERIFY_MERCHANTS;

export const checkType: Check = async ({ api, patience }) => {
  await patience.until(async () => {
    const type = await api.call<MessageTypeView>('GET', TYPE_PATH);
    if (type.status === 'provisioning') return 'The type is not active yet.';
    if (type.status !== 'active') throw new Unmet(`The type is ${type.status}. ${type.reason ?? ''}`.trim());
    return type;
  });
  return 'A new message type got its rule and queues, and turned active.';
};

export const checkDelivery: Check = async (trial) => {
  const delivery = await delivered(trial, REGULAR, await publish(trial, REGULAR));
  return `An event was delivered, unchanged and signed${trial.givesReceipts ? ', as the receiver confirms' : ''}. ${latencies(delivery)}`;
};

export const checkRetry: Check = async (trial) => {
  const { fixtures, patience } = trial;
  await fixtures.setEndpoint(REGULAR, 'failing');
  const eventId = await publish(trial, REGULAR);
  await patience.until(async () => {
    const delivery = await deliveryOf(trial, REGULAR, eventId);
    return delivery?.attempts[0] ?? 'The first attempt has not been made.';
  });
  await fixtures.setEndpoint(REGULAR, 'working');
  const delivery = await delivered(trial, REGULAR, eventId);
  const { attempts } = delivery;
  if (attempts.length < 2) throw new Unmet('An attempt that was meant to fail has succeeded.');
  return `It failed on purpose, and attempt ${attempts.length} delivered it from the ${attempts.at(-1)?.lane} lane. ${latencies(delivery)}`;
};

export const checkKeyAccount: Check = async (trial) => {
  const { api, patience } = trial;
  await patience.until(async () => {
    const merchant = await api.call<MerchantView>('GET', merchantPath(KEY_ACCOUNT));
    if (merchant.channel === 'failed') throw new Unmet(`Its rule or queues failed: ${merchant.channelReason}`);
    return merchant.channel === 'active' ? merchant : 'Its own queues are not active yet.';
  });
  const delivery = await delivered(trial, KEY_ACCOUNT, await publish(trial, KEY_ACCOUNT));
  const lane = delivery.attempts[0]?.lane;
  if (lane !== 'dedicated') throw new Unmet(`Its event went through the ${lane} lane.`);
  return `Its event went through its own queue. ${latencies(delivery)}`;
};

export const checkAlert: Check = async (trial) => {
  const { api, fixtures, patience, phone } = trial;
  const { consecutiveFailures } = (await api.call<SettingsView>('GET', '/v1/settings')).alerts;
  if (consecutiveFailures > MAX_ALERT_EVENTS) {
    throw new Unmet(`alerts.consecutiveFailures is above ${MAX_ALERT_EVENTS}, which is more calls than verify makes.`);
  }
  if (phone) await fixtures.mute(REGULAR, false);
  await fixtures.setEndpoint(REGULAR, 'failing');
  const eventIds: string[] = [];
  while (eventIds.length < consecutiveFailures) eventIds.push(await publish(trial, REGULAR));

  const { id } = await patience.until(async () => {
    const [alert] = await api.list<AlertView>('/v1/alerts', { status: 'open', merchantId: REGULAR });
    if (!alert) return 'No alert has opened.';
    const sends = alert.notices.flatMap((notice) => notice.sends);
    // The merchant's one phone is as the API has spelled it.
    const wanted = { 'the alert topic': sends.findLast(({ to }) => to === 'topic') };
    if (phone) Object.assign(wanted, { [phone]: sends.findLast(({ audience }) => audience === 'merchant') });
    for (const [name, send] of Object.entries(wanted)) {
      const state = `The notice to ${name} is ${send?.status ?? 'pending'}. ${send?.error ?? ''}`.trim();
      if (send && ['failed', 'over-limit', 'capped', 'muted'].includes(send.status)) throw new Unmet(state);
      if (send?.status !== 'sent') return state;
    }
    return alert;
  });

  await fixtures.mute(REGULAR, true);
  await fixtures.setEndpoint(REGULAR, 'working');
  for (const eventId of eventIds) await delivered(trial, REGULAR, eventId);
  await patience.until(async () => {
    const alert = await api.call<AlertView>('GET', `/v1/alerts/${id}`);
    return alert.status === 'resolved' ? alert : 'The alert is still open, although its deliveries have succeeded.';
  });
  const told = phone
    ? 'the alert topic, and an SMS. Check that the phone has it'
    : 'the alert topic. No SMS was tried: give --phone';
  return `An alert opened and recovered. SNS took its notice for ${told}.`;
};

async function publish({ api, fixtures, patience }: Trial, merchantId: string): Promise<string> {
  const event = { topic: fixtures.topic, merchantId, id: randomUUID(), data: parsePlain(DATA) };
  await patience.until(async () => {
    const answer = await api.call<object>('POST', '/v1/events', event).catch(refusalOnly);
    // Another instance of the API may not have heard yet that the type is active.
    if (answer instanceof Refusal && answer.problem.status !== 409) throw answer;
    return answer instanceof Refusal ? answer.message : answer;
  });
  return event.id;
}

async function deliveryOf({ api }: Trial, merchantId: string, eventId: string): Promise<DeliveryView | undefined> {
  return (await api.list<DeliveryView>(`${merchantPath(merchantId)}/deliveries`, { eventId }))[0];
}

/** Waits for the delivery, and checks what was sent. */
async function delivered(trial: Trial, merchantId: string, eventId: string): Promise<DeliveryDetail> {
  const { id } = await trial.patience.until(async () => {
    const delivery = await deliveryOf(trial, merchantId, eventId);
    if (!delivery) return 'The event has not reached the deliver function.';
    const state = `The delivery is ${delivery.status}: ${delivery.attempts.at(-1)?.error ?? delivery.reason ?? 'not tried yet'}.`;
    if (delivery.status === 'dead') throw new Unmet(state);
    return delivery.status === 'delivered' ? delivery : state;
  });
  const delivery = await trial.api.call<DeliveryDetail>('GET', `${merchantPath(merchantId)}/deliveries/${id}`);
  const { body = '', attempts } = delivery;
  if (!body.endsWith(`"data":${DATA}}`)) throw new Unmet(`The data was changed on its way: ${body}`);

  const { requestHeaders: headers, reply = '' } = attempts.at(-1) ?? {};
  const timestampSeconds = Number(headers?.[STANDARD_HEADERS.timestamp]);
  const signature = standardSignature(trial.secrets[merchantId] as string, { id, timestampSeconds, body });
  if (headers?.[STANDARD_HEADERS.signature] !== signature) throw new Unmet("The signature is not the secret's.");
  if (trial.givesReceipts && !Object.values(receiptOf(body, signature)).every((hash) => reply.includes(hash))) {
    throw new Unmet('The receiver got another body or signature than was sent.');
  }
  return delivery;
}

/** By the deployment's clocks, so the network between here and there is not in them. */
function latencies({ createdAt, deliveredAt = createdAt, attempts }: DeliveryDetail): string {
  const callMs = Math.round(attempts.at(-1)?.latencyMs ?? 0);
  return `${Date.parse(deliveredAt) - Date.parse(createdAt)} ms from publishing, ${callMs} ms for the call.`;
}
