import type { Table } from './store.ts';
import type { World } from './world.ts';

const KEPT = 1000;

export interface Sms {
  phone: string;
  text: string;
  /** ISO 8601. */
  at: string;
}

export interface TopicMessage {
  subject?: string;
  message: string;
}

export interface Publication {
  PhoneNumber?: string;
  TopicArn?: string;
  Subject?: string;
  Message: string;
}

/** The latest things that SNS would have sent. */
export class Outbox {
  readonly #world: World;
  readonly #onSms: ((sms: Sms) => void) | undefined;
  readonly #sms: Recent<Sms>;
  readonly #topicMessages: Recent<TopicMessage & { topicArn?: string }>;

  constructor(world: World, onSms?: (sms: Sms) => void) {
    this.#world = world;
    this.#onSms = onSms;
    this.#sms = recent(world.store('sms'));
    this.#topicMessages = recent(world.store('topic-messages'));
  }

  record({ PhoneNumber, TopicArn, Subject, Message }: Publication): void {
    if (PhoneNumber) {
      const sms = { phone: PhoneNumber, text: Message, at: new Date(this.#world.clock.now()).toISOString() };
      this.#sms.add(sms);
      this.#onSms?.(sms);
    } else this.#topicMessages.add({ topicArn: TopicArn, subject: Subject, message: Message });
  }

  sms(): Sms[] {
    return this.#sms.list();
  }

  topicMessages(arn: string): TopicMessage[] {
    return this.#topicMessages.list().flatMap(({ topicArn, ...message }) => (topicArn === arn ? [message] : []));
  }
}

interface Recent<T> {
  add(item: T): void;
  /** Oldest first. */
  list(): T[];
}

function recent<T>(table: Table<T>): Recent<T> {
  let last = Math.max(0, ...table.entries().map(([key]) => Number(key)));
  return {
    add(item) {
      table.set(String(++last), item);
      table.delete(String(last - KEPT));
    },
    list: () =>
      table
        .entries()
        .sort(([a], [b]) => Number(a) - Number(b))
        .map(([, item]) => item),
  };
}
