import type { Finding, Verdict } from '../../shared/api/doctor.ts';
import type { Quota } from '../../shared/api/dry-run.ts';
import type { Session } from '../api-client.ts';
import { EXIT, type ExitCode } from '../failure.ts';
import { table } from '../terminal.ts';
import { canary } from './canary.ts';

const NEARLY_FULL = 0.9;

export async function doctor(session: Session, { wait }: { readonly wait: number }): Promise<ExitCode> {
  const { api, terminal } = session;
  const account = await api.call<{ findings: Finding[] }>('GET', '/v1/doctor');
  const quota = await api.call<Quota>('GET', '/v1/quota');
  const findings: Finding[] = [
    { check: 'canary', ...(await canary(session, wait)) },
    ...account.findings,
    { check: 'rule-quota', ...verdictOn(quota) },
  ];
  const rows = findings.flatMap(({ check, status, detail, advice }) => [
    [status, check, detail],
    ...(advice ? [['', '', advice]] : []),
  ]);
  const ok = findings[0]?.status === 'ok';
  terminal.result({ ok, findings }, table(rows));
  return ok ? EXIT.ok : EXIT.failed;
}

function verdictOn({ rules, maxRules }: Quota): Verdict {
  const detail = `${rules.length} of ${maxRules} EventBridge rules are in use.`;
  if (rules.length < maxRules * NEARLY_FULL) return { status: 'ok', detail };
  const advice = "Each type and key account takes one. Raise the bus's quota of rules, and then the stack's maxRules.";
  return { status: 'warning', detail, advice };
}
