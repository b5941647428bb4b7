import { Command } from 'commander';
import { devCommand } from './dev.ts';

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

const program = new Command('bmq')
  .description("Delivers a platform's business events to its merchants' HTTP endpoints")
  .addCommand(devCommand());

try {
  await program.parseAsync();
} catch (error) {
  console.error((error as Error).message);
  process.exit(1);
}
