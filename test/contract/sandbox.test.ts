import { contractSuite } from './contract.ts';
import { DYNALITE_DEVIATIONS } from './deviations.ts';
import { sandboxBackend } from './sandbox-backend.ts';

contractSuite(() => sandboxBackend(), DYNALITE_DEVIATIONS);
