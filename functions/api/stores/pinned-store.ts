import type { Runtime } from '../../../shared/aws/runtime.ts';
import { Table } from '../../../shared/aws/table.ts';

const PARTITION = 'pinned';

/** The merchants that have ever been pinned in the degraded lane. It says where to look; the merchant's pins decide. */
export class PinnedStore {
  readonly #table: Table;

  constructor(runtime: Runtime) {
    this.#table = new Table(runtime);
  }

  async add(merchantId: string): Promise<void> {
    await this.#table.put({ pk: PARTITION, sk: merchantId });
  }

  async merchantIds(): Promise<string[]> {
    return (await this.#table.all({ partition: PARTITION })).map(({ sk }) => sk);
  }
}
