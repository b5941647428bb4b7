import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import manifest from '../package.json' with { type: 'json' };
import { ApiClient, Refusal, type Session } from './api-client.ts';
import { apply } from './config/apply.ts';
import { EXPORT_PARTS, type ExportPart, exportConfig } from './config/export.ts';
import { devCommand } from './dev.ts';
import { doctor } from './doctor/doctor.ts';
import { EXIT, type ExitCode, Failure } from './failure.ts';
import { DEFAULT_FIND_LIMIT, find } from './find.ts';
import { importMerchants } from './import/import.ts';
import { COLUMNS } from './import/sheet.ts';
import { publish } from './publish/publish.ts';
import { type Io, Terminal } from './terminal.ts';
import { verify } from './verify/verify.ts';

const HELP = `
Environment:
  BMQ_URL  the API's address, with its stage if it has one
  BMQ_KEY  an admin key; for publish a publisher key will do, and for find a merchant key

Exit codes:
  0  done
  1  some of the work failed, or find found nothing
  2  bad arguments or input; nothing was written
  3  the API cannot be reached, or refuses the key`;

const DEFAULT_WAIT_SECONDS = 300;

/** Runs one command line, and answers with its exit code. */
export async function run(args: readonly string[], io: Io): Promise<ExitCode> {
  const terminal = new Terminal(io, args.includes('--json'));
  let exitCode: ExitCode = EXIT.ok;

  const program = new Command('bmq')
    .description("Delivers a platform's business events to its merchants' HTTP endpoints")
    .version(manifest.version, '-V, --version', 'print the version')
    .configureOutput({ writeOut: (text) => io.stdout.write(text), writeErr: (text) => io.stderr.write(text) })
    .addHelpText('after', HELP)
    .exitOverride();
  program.addCommand(devCommand().copyInheritedSettings(program));

  function command<Options>(
    usage: string,
    description: string,
    act: (session: Session, options: Options, argument: string) => Promise<ExitCode>,
  ): Command {
    const added = program.command(usage).description(description).addHelpText('after', HELP);
    return added.option('--json', 'print the result as JSON').action(async () => {
      const session = { api: new ApiClient(io, terminal), terminal, io };
      exitCode = await act(session, added.opts() as Options, added.args[0] ?? '');
    });
  }

  syncing(command('apply <file>', 'make settings, types, merchants and endpoints match a YAML or JSON file', apply))
    .option('--prune', 'delete the entries and reset the fields that the file leaves out')
    .option('--wait <seconds>', 'how long types may take to turn active', parseSeconds, DEFAULT_WAIT_SECONDS);
  command('export', 'print the file for apply, as YAML and without secrets', exportConfig).option(
    '--only <parts>',
    `some of ${EXPORT_PARTS.join(', ')}, separated by commas`,
    parseParts,
  );
  syncing(
    command('import <file>', 'add or update merchants and their endpoints from a CSV or .xlsx file', importMerchants),
  )
    .option('--test', 'send each endpoint a signed sample, and tabulate the results')
    .option('--sheet <name>', 'which worksheet to read, if several have merchants')
    .option('--trust-values', "take values that look like a spreadsheet's damage, such as a long id that ends in 0")
    .addHelpText('after', `\nColumns, of which only the first is needed: ${COLUMNS.join(', ')}`);
  command(
    'publish [file]',
    'publish one event, or a JSON Lines file or JSON list of {topic, merchantId, id?, data}',
    publish,
  )
    .option('--topic <topic>', 'of the event, or of lines that name none')
    .option('--merchant <id>', 'of the event, or of lines that name none')
    .option('--data <json>', 'publish one event with this data')
    .option('--id <id>', 'of that one event; the same id again is not delivered again')
    .option('--order-key <key>', 'of that one event, such as an order number')
    .option('--deliver-at <time>', 'send that one event no sooner than this')
    .option('--source <name>', 'a name for this input; under one name, equal lines without an id are sent once')
    .addOption(encodingOption());
  command(
    'find <value>',
    'find the events that hold a value, such as an order number, and say what became of each',
    find,
  )
    .option('--merchant <id>', "search all of this merchant's data and ids; without it, only the types' referencePaths")
    .option('--type <name>', 'of this message type')
    .option('--since <time>', 'published from this time on')
    .option('--until <time>', 'published up to this time')
    .option('--limit <count>', 'stop after this many events', parseCount, DEFAULT_FIND_LIMIT);
  command('doctor', "send a canary through a deployment, and check its account's limits", doctor).option(
    '--wait <seconds>',
    'how long the canary may take',
    parseSeconds,
    DEFAULT_WAIT_SECONDS,
  );
  command('verify', 'prove delivery, retry, a key account and an alert with a temporary type and merchants', verify)
    .option('--receiver <url>', "takes the test deliveries, and answers 2xx to any POST (default: the stack's own)")
    .option('--phone <number>', "send the alert's SMS to this phone, and to the engineers")
    .option('--wait <seconds>', 'how long each step may take', parseSeconds, DEFAULT_WAIT_SECONDS)
    .option('--clean-up', 'only remove what a run that was killed has left');

  try {
    await program.parseAsync(args, { from: 'user' });
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return EXIT.ok;
    const { exitCode, message, faults } = asFailure(error as Error);
    for (const fault of faults) terminal.fault(fault);
    // Commander has printed its own.
    if (!(error instanceof CommanderError)) terminal.say(message);
    terminal.result({ error: message, errors: faults }, []);
    return exitCode;
  }
}

function asFailure(error: Error): Failure {
  if (error instanceof Failure) return error;
  // The commands deal with a missing resource themselves, so this is a missing route.
  if (error instanceof Refusal && error.problem.status === 404) {
    return new Failure(EXIT.noApi, `${error.message} Check BMQ_URL, and that the deployment is up to date.`);
  }
  return new Failure(error instanceof CommanderError ? EXIT.badInput : EXIT.failed, error.message);
}

function syncing(command: Command): Command {
  return command
    .addOption(encodingOption())
    .option('--dry-run', 'check the file and show the difference, but write nothing')
    .option('--secrets-out <file>', "add the endpoints' signing secrets to a CSV file that only you can read")
    .option('--allow-unknown-types', 'let endpoints subscribe to message types that do not exist yet');
}

function parseSeconds(text: string): number {
  if (!/^\d{1,5}$/.test(text)) throw new InvalidArgumentError('It must be a whole number of seconds.');
  return Number(text);
}

function parseCount(text: string): number {
  if (!/^[1-9]\d{0,3}$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1 to 9999.');
  return Number(text);
}

function encodingOption(): Option {
  return new Option('--encoding <name>', 'of the file, such as gbk or utf-16 (default: utf-8)').argParser((name) => {
    try {
      return new TextDecoder(name).encoding;
    } catch {
      throw new InvalidArgumentError('It must be a name such as utf-8, utf-16, utf-16be, gbk, big5 or windows-1252.');
    }
  });
}

function parseParts(text: string, earlier: readonly ExportPart[] = []): ExportPart[] {
  const names = text
    .toLowerCase()
    .replaceAll('messagetypes', 'types')
    .split(/[\s,]+/)
    .filter(Boolean);
  const parts = EXPORT_PARTS.filter((part) => names.includes(part));
  if (parts.length > 0 && parts.length === new Set(names).size) return [...earlier, ...parts];
  throw new InvalidArgumentError(`It must be some of ${EXPORT_PARTS.join(', ')}.`);
}
