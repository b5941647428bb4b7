import { z } from 'zod';
import { CANARY_TYPE, VERIFY_TYPE } from '../../shared/api/doctor.ts';
import { endpointInputSchema } from '../../shared/api/endpoints.ts';
import { expected, nameSchema } from '../../shared/api/fields.ts';
import { merchantInputSchema } from '../../shared/api/merchants.ts';
import { definitionSchema, rolloutInputSchema, withAudienceOf } from '../../shared/api/message-types.ts';
import { check } from '../../shared/api/problem.ts';
import { settingsInputSchema } from '../../shared/api/settings.ts';
import type { Json } from '../../shared/domain/json/exact-json.ts';
import { fromPlain, toPlain } from '../../shared/domain/json/plain.ts';
import { badInput, type Fault } from '../failure.ts';
import { type Deployed, endpointBody, merchantBody, rolloutBody, settingsBody, typeBody } from '../sync/deployed.ts';
import type { Desired, DesiredMerchant, DesiredState, DesiredType } from '../sync/desired-state.ts';
import { differences } from '../sync/steps.ts';
import type { Io } from '../terminal.ts';
import { type Entry, overlay } from './overlay.ts';
import { type Path, readYaml, type YamlFile } from './read-yaml.ts';

export const CONFIG_FORMAT = 1;

export interface ConfigFile extends YamlFile {
  readonly content: Entry;
}

export interface ConfigContext {
  readonly env: Io['env'];
  readonly deployed: Deployed;
  /** A field that the file leaves out then takes its default, and otherwise stays as it is. */
  readonly prunes: boolean;
}

const outlineSchema = z.strictObject({
  format: z.literal(CONFIG_FORMAT).optional(),
  settings: z.unknown().optional(),
  messageTypes: z.unknown().optional(),
  merchants: z.unknown().optional(),
});

/** Under these keys a scalar has the type that it is written with. Everywhere else the API wants text. */
const TYPED_KEYS = new Set<Path[number]>([
  ...[
    'value',
    'values',
    'default',
    'map',
    'required',
    'keepUnsent',
    'ordered',
    'batch',
    'alertAfterMinutes',
    'example',
    'schema',
  ],
  ...['delivery', 'degradation', 'concurrency', 'rateLimitPerSecond', 'alerts', 'releasePerSecond', 'retention'],
]);

function isText(path: Path): boolean {
  return path.length > 1 && (path[4] === 'headers' || !path.some((key) => TYPED_KEYS.has(key)));
}

export function parseConfig(text: string): ConfigFile {
  const file = readYaml(text, isText);
  if (file.content instanceof Map) return { ...file, content: file.content };
  throw badInput([{ line: 1, message: expected('an object with settings, messageTypes or merchants', file.content) }]);
}

export function namesMerchants({ content }: ConfigFile): boolean {
  const names = (type: Json | undefined): boolean =>
    type instanceof Map && (type.has('audience') || type.has('rollout'));
  return content.has('merchants') || [content.get('messageTypes')].flat().some(names);
}

/** The entries that are sound, and what is wrong with the others. */
export function readConfig(file: ConfigFile, context: ConfigContext): { desiredState: DesiredState; faults: Fault[] } {
  const reader = new ConfigReader(file, context);
  return { desiredState: reader.desiredState(), faults: reader.faults };
}

class ConfigReader {
  readonly faults: Fault[] = [];

  constructor(
    private readonly file: ConfigFile,
    private readonly context: ConfigContext,
  ) {}

  desiredState(): DesiredState {
    const { content } = this.file;
    const outline = new Map([...content].map(([key, value]) => [key, key === 'format' ? value : null]));
    this.#checked(outlineSchema, outline, []);
    return {
      settings: this.#settings(content.get('settings')),
      types: this.#list(content, ['messageTypes'], 'name', (entry, path) => this.#type(entry, path)),
      merchants: this.#list(content, ['merchants'], 'id', (entry, path) => this.#merchant(entry, path)),
    };
  }

  #settings(entry: Json | undefined): DesiredState['settings'] {
    if (entry === undefined) return undefined;
    if (!(entry instanceof Map)) return this.#refuse(['settings'], expected('an object', entry));
    const { settings } = this.context.deployed;
    return this.#desired(settingsInputSchema, 'settings', entry, ['settings'], settings && settingsBody(settings));
  }

  #type(entry: Entry, path: Path): DesiredType | undefined {
    const name = this.#takeId(entry, path, 'name');
    if (name === CANARY_TYPE || name === VERIFY_TYPE)
      this.#refuse([...path, 'name'], `this name is kept for ${name.replace('.', ' ')}`);
    const stored = this.context.deployed.types.get(name ?? '');
    const rollout = this.#rollout(name, entry, [...path, 'rollout'], stored?.rollout && rolloutBody(stored.rollout));
    entry.delete('rollout');
    const desired = this.#desired(definitionSchema, name, entry, path, stored && typeBody(stored));
    if (!desired || !rollout) return desired && { ...desired, rollout };
    const definition = withAudienceOf(desired.body, rollout.body.definition);
    return { ...desired, rollout: { ...rollout, body: { ...rollout.body, definition } } };
  }

  #rollout(name: string | undefined, type: Entry, path: Path, stored: object | undefined): DesiredType['rollout'] {
    const entry = type.get('rollout');
    if (entry instanceof Map) return this.#desired(rolloutInputSchema, name, entry, path, stored);
    if (entry === undefined) return this.context.prunes ? null : undefined;
    if (entry === null && !this.file.isBlank(path)) return null;
    return this.#refuse(path, 'expected a definition and merchants, or null to end the rollout');
  }

  #merchant(entry: Entry, path: Path): DesiredMerchant | undefined {
    const id = this.#takeId(entry, path, 'id');
    const stored = this.context.deployed.merchants.get(id ?? '');
    const endpoints = this.#list(entry, [...path, 'endpoints'], 'id', (endpoint, at) => {
      const endpointId = this.#takeId(endpoint, at, 'id');
      const current = stored?.endpoints?.find((each) => each.id === endpointId);
      if (!this.#fillFromEnvironment(endpoint, at, current?.url)) return undefined;
      const missing = endpoint.get('unknownMessageTypes');
      endpoint.delete('unknownMessageTypes');
      const desired = this.#desired(endpointInputSchema, endpointId, endpoint, at, current && endpointBody(current));
      return desired && { ...desired, knownToBeMissing: [missing ?? []].flat().map(String) };
    });
    entry.delete('endpoints');
    const desired = this.#desired(merchantInputSchema, id, entry, path, stored && merchantBody(stored));
    return desired && { ...desired, endpoints };
  }

  #list<Item>(parent: Entry, path: Path, idKey: string, read: (entry: Entry, path: Path) => Item | undefined) {
    const list = parent.get(String(path.at(-1)));
    if (list === undefined) return undefined;
    if (!Array.isArray(list)) return this.#refuse(path, expected(`a list, each entry with its ${idKey}`, list));
    const firstAt = new Map<Json | undefined, Path>();
    return list.flatMap((entry, index): Item[] => {
      const at = [...path, index];
      if (!(entry instanceof Map)) return this.#refuse(at, expected('an object', entry)) ?? [];
      const first = entry.has(idKey) && firstAt.get(entry.get(idKey));
      if (first) return this.#refuse([...at, idKey], `line ${this.file.lineOf(first)} has the same ${idKey}`) ?? [];
      firstAt.set(entry.get(idKey), at);
      const item = read(entry, at);
      return item ? [item] : [];
    });
  }

  #takeId(entry: Entry, path: Path, idKey: string): string | undefined {
    const id = this.#checked(nameSchema, entry.get(idKey), [...path, idKey]);
    entry.delete(idKey);
    return id;
  }

  #desired<Schema extends z.ZodType>(
    schema: Schema,
    id: string | undefined,
    entry: Entry,
    path: Path,
    stored: object | undefined,
  ): Desired<z.output<Schema>> | undefined {
    this.#refuseBlanks(entry, path);
    const whole = overlay(this.context.prunes ? undefined : fromPlain(stored), entry);
    // What is stored is never refused, even if an earlier release took a value that this one would not.
    const isUnchanged = stored && differences(stored, toPlain(whole)).length === 0;
    const body = isUnchanged ? stored : this.#checked(schema, whole, path);
    if (id === undefined || body === undefined) return undefined;
    const lineOf = (field = ''): number => this.file.lineOf([...path, ...field.split('.')]);
    return { id, body, lineOf } as Desired<z.output<Schema>>;
  }

  /** YAML reads a key without a value as `null`, and a slip must not wipe a field. */
  #refuseBlanks(entry: Entry, path: Path): void {
    for (const [key, value] of entry) {
      if (value instanceof Map && key !== 'headers') this.#refuseBlanks(value, [...path, key]);
      if (value === null && this.file.isBlank([...path, key])) {
        this.#refuse(
          [...path, key],
          'this has no value. Leave the key out to keep the field, or write null to reset it',
        );
      }
    }
  }

  /** Replaces each `{env: NAME}` with that variable's value, and says whether all were set. */
  #fillFromEnvironment(endpoint: Entry, path: Path, storedUrl: string | undefined): boolean {
    const { env } = this.context;
    const fill = (parent: Entry, key: string, at: Path): boolean => {
      const value = parent.get(key);
      const name = value instanceof Map && value.size === 1 && value.get('env');
      // Taken literally, a shell's way of naming a variable would become the value.
      if (typeof value === 'string' && value !== storedUrl && /\$\{\w+\}/.test(value)) {
        return this.#refuse([...at, key], 'to take this from the environment, write {env: NAME}') ?? false;
      }
      if (typeof name !== 'string') return true;
      if (!env[name]) return this.#refuse([...at, key], `the environment variable ${name} is not set`) ?? false;
      parent.set(key, env[name]);
      return true;
    };
    const fillGroup = (group: string): boolean[] => {
      const members = endpoint.get(group);
      return members instanceof Map ? [...members.keys()].map((key) => fill(members, key, [...path, group])) : [];
    };
    return [
      ...['url', 'appKey', 'secret', 'token'].map((key) => fill(endpoint, key, path)),
      ...['headers', 'auth', 'tls'].flatMap(fillGroup),
    ].every(Boolean);
  }

  #checked<Schema extends z.ZodType>(schema: Schema, value: Json | undefined, path: Path) {
    const checked = check(schema, value === undefined ? undefined : toPlain(value));
    if ('value' in checked) return checked.value;
    for (const { field, message } of checked.errors)
      this.#refuse(field ? [...path, ...field.split('.')] : path, message);
    return undefined;
  }

  #refuse(path: Path, message: string): undefined {
    this.faults.push({ line: this.file.lineOf(path), field: path.join('.'), message });
  }
}
