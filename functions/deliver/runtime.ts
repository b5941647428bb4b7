import type { Runtime } from '../../shared/aws/runtime.ts';
import type { Sender } from '../../shared/http/sender.ts';

export interface DeliverRuntime extends Runtime {
  readonly sender: Pick<Sender, 'call'>;
}
