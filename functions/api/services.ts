import { AuditStore } from '../../shared/aws/audit-store.ts';
import { CatalogStore } from '../../shared/aws/catalog-store.ts';
import { ConfigReader } from '../../shared/aws/config-reader.ts';
import { HealthStore } from '../../shared/aws/health-store.ts';
import { JobStore } from '../../shared/aws/job-store.ts';
import { MerchantStore } from '../../shared/aws/merchant-store.ts';
import { Queues } from '../../shared/aws/queues.ts';
import type { Config } from '../../shared/domain/config/config.ts';
import type { ControlMessage } from '../../shared/domain/queues/control-message.ts';
import type { ApiRuntime } from './runtime.ts';
import { KeyStore } from './stores/key-store.ts';

/** What the routes of one instance share. */
export class Services {
  readonly reader: ConfigReader;
  readonly catalogs: CatalogStore;
  readonly merchants: MerchantStore;
  readonly health: HealthStore;
  readonly jobs: JobStore;
  readonly keys: KeyStore;
  readonly audit: AuditStore;

  constructor(readonly runtime: ApiRuntime) {
    this.reader = new ConfigReader(runtime);
    this.catalogs = new CatalogStore(runtime);
    this.merchants = new MerchantStore(runtime);
    this.health = new HealthStore(runtime);
    this.jobs = new JobStore(runtime);
    this.keys = new KeyStore(runtime);
    this.audit = new AuditStore(runtime);
  }

  now(): number {
    return this.runtime.clock.now();
  }

  /** The catalog and these merchants, as they are now. */
  config(...merchantIds: string[]): Promise<Config> {
    return this.reader.read({ merchantIds, asOf: this.now(), withHealth: true });
  }

  /** The same with their partners. */
  configWithPartners(merchantIds: readonly string[]): Promise<Config> {
    return this.reader.read({ merchantIds, asOf: this.now(), withHealth: true, withPartners: true });
  }

  /** Those of the ids that no merchant has. */
  async unknownMerchants(merchantIds: readonly string[]): Promise<string[]> {
    const known = new Set(await this.merchants.existing(merchantIds));
    return merchantIds.filter((id) => !known.has(id));
  }

  /** Whose deliveries and jobs a merchant id stands for: those of its owner, or else of its last owner. */
  async logUid(merchantId: string, config: Config): Promise<string> {
    // Format 1 left no tombstones, and its uids are the ids.
    return (config.merchant(merchantId) ?? (await this.merchants.tombstone(merchantId)))?.uid ?? merchantId;
  }

  /** The same for events, which are also kept for an id that has never had an owner. */
  async eventsUid(merchantId: string, config: Config): Promise<string> {
    return config.merchant(merchantId)?.uid ?? this.merchants.absentUid(merchantId);
  }

  /** Follows a write that has been made, so a failure does not fail the request: the next tick finds the same work. */
  async control(messages: ControlMessage | readonly ControlMessage[], delayMs = 0): Promise<void> {
    await new Queues(this.runtime)
      .control(messages, delayMs)
      .catch((error) => this.runtime.log.warn('A change waits for the next tick', { error }));
  }

  reconcile(): Promise<void> {
    return this.control({ kind: 'reconcile', asOf: this.now() });
  }
}
