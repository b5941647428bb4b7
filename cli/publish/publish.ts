import { randomUUID } from 'node:crypto';
import { basename } from 'node:path';
import { pMapIterable } from 'p-map';
import { MAX_BATCH_BYTES, MAX_BATCH_EVENTS } from '../../shared/api/publishing.ts';
import { chunks } from '../../shared/chunks.ts';
import { CONCURRENCY, type Session } from '../api-client.ts';
import { badInput, counted, EXIT, type ExitCode, Failure, type Fault } from '../failure.ts';
import { asUtf8, bytesOf, type EncodingOption, STDIN } from '../input.ts';
import { entriesOf } from './entries.ts';
import { type IdMaker, jsonOrFault, type Outgoing, outgoingOrFault, readEntry } from './events.ts';
import { Journal } from './journal.ts';
import { LineCounts, lineHash, lineId } from './line-ids.ts';
import { sendBatch } from './send.ts';
import { chooseSource, type EventReader } from './source.ts';

interface PublishOptions extends EncodingOption {
  readonly topic?: string;
  readonly merchant?: string;
  readonly data?: string;
  readonly id?: string;
  readonly orderKey?: string;
  readonly deliverAt?: string;
  readonly source?: string;
}

const BATCH = { count: MAX_BATCH_EVENTS, bytes: MAX_BATCH_BYTES - '{"events":[]}'.length } as const;
/** In the JSON result. All of them go to stderr. */
const MAX_LISTED_FAULTS = 1000;

export function publish(session: Session, options: PublishOptions, file: string): Promise<ExitCode> {
  const { data, id, orderKey, deliverAt } = options;
  if (data !== undefined && !file) return publishOne(session, options, data);
  if ((data ?? id ?? orderKey ?? deliverAt) === undefined && (file || !session.io.stdin().isTTY)) {
    return publishFile(session, options, file || STDIN);
  }
  throw new Failure(
    EXIT.badInput,
    'Give either a file, or one event with --topic, --merchant, --data and perhaps --id, --order-key or --deliver-at.',
  );
}

async function publishOne(session: Session, options: PublishOptions, data: string): Promise<ExitCode> {
  const { topic, merchant, id, orderKey, deliverAt } = options;
  const parsed = jsonOrFault(data);
  if (!('json' in parsed)) throw badInput([{ field: '--data', ...parsed }]);
  const given = { topic, merchantId: merchant, id, orderKey, deliverAt };
  const outgoing = outgoingOrFault(new Map([['data', parsed.json]]), given, () => ({ id: randomUUID() }));
  if (!('event' in outgoing)) throw badInput([outgoing]);
  const { event } = outgoing;
  if (!id) session.terminal.say(`If this is cut short, add --id ${event.id} when you run it again.`);
  const [refused] = await sendBatch(session, [outgoing]);
  if (refused) throw badInput([refused.fault]);
  session.terminal.result({ id: event.id }, [event.id]);
  return EXIT.ok;
}

async function publishFile(session: Session, options: PublishOptions, file: string): Promise<ExitCode> {
  const { terminal, io } = session;
  const defaults = { topic: options.topic, merchantId: options.merchant };
  const read: EventReader = async function* (bytes, makeId) {
    for await (const lines of entriesOf(options.encoding ? asUtf8(bytes, options.encoding) : bytes)) {
      yield lines.flatMap((line) => readEntry(line, defaults, makeId) ?? []);
    }
  };
  const journal = options.source === undefined ? new Journal(session, basename(file)) : undefined;
  const { source, bytes } = journal
    ? await chooseSource(session, file, journal, read)
    : { source: options.source as string, bytes: bytesOf(file, io) };
  journal?.start(source);

  const counts = new LineCounts(source);
  const makeId: IdMaker = (...event) => {
    const hash = lineHash(source, ...event);
    return { hash, id: lineId(hash, counts.add(hash)) };
  };
  const result = { accepted: 0, refused: 0, errors: [] as Fault[] };

  function refuse(fault: Fault, hash?: string): void {
    journal?.noteRefused(hash);
    terminal.fault(fault);
    if (++result.refused <= MAX_LISTED_FAULTS) result.errors.push(fault);
  }

  async function* batches(): AsyncIterable<Outgoing[]> {
    for await (const entries of read(bytes, makeId)) {
      const sound = entries.filter((entry) => 'event' in entry);
      journal?.noteSent(sound.map(({ hash }) => hash));
      for (const entry of entries) if (!('event' in entry)) refuse(entry);
      yield* chunks(sound, { ...BATCH, bytesOf: ({ bytes }) => bytes });
    }
  }

  // The API orders events as it accepts them, so batches that have order keys go one after the other.
  let lastKeyed: Promise<unknown> = Promise.resolve();
  async function send(batch: Outgoing[]): Promise<void> {
    const isKeyed = batch.some(({ event }) => event.orderKey !== undefined);
    const sent = isKeyed ? lastKeyed.then(() => sendBatch(session, batch)) : sendBatch(session, batch);
    if (isKeyed) lastKeyed = sent;
    const refused = await sent;
    for (const { fault, outgoing } of refused) refuse(fault, outgoing.hash);
    result.accepted += batch.length - refused.length;
  }
  for await (const _ of pMapIterable(batches(), send, { concurrency: CONCURRENCY })) {
    terminal.progress(`Published ${counted(result.accepted, 'event')}`);
  }
  if (result.refused === 0) journal?.finish(source);
  else journal?.noteEnd();

  const { accepted, refused } = result;
  const rest = refused > 0 ? ` Refused ${counted(refused, 'line')}: mend the file and run this again.` : '';
  terminal.result({ ...result, source }, [`Published ${counted(accepted, 'event')}.${rest}`]);
  if (refused === 0) return EXIT.ok;
  return accepted > 0 ? EXIT.failed : EXIT.badInput;
}
