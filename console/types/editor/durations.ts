const UNITS = [
  { name: 'd', seconds: 86_400, spelled: /^d(ays?)?$/ },
  { name: 'h', seconds: 3600, spelled: /^h((ou)?rs?)?$/ },
  { name: 'min', seconds: 60, spelled: /^m(in(ute)?s?)?$/ },
  { name: 's', seconds: 1, spelled: /^(s(ec(ond)?s?)?)?$/ },
];

export function writeDurations(waits: readonly number[]): string {
  const write = (wait: number): string => {
    const { name = 's', seconds = 1 } = UNITS.find((unit) => wait > 0 && wait % unit.seconds === 0) ?? {};
    return `${wait / seconds} ${name}`;
  };
  return waits.map(write).join(', ');
}

/** Reads `5 s, 2min, 1.5 hours` as seconds. What it cannot read stays text. */
export function readDurations(typed: string): (number | string)[] {
  const parts = typed.normalize('NFKC').toLowerCase().split(/[,;]/);
  return parts
    .map((part) => part.trim())
    .filter(Boolean)
    .map((part) => {
      const [, amount, spelling = '?'] = /^(\d+(?:\.\d+)?(?:e-\d+)?) *([a-z]*)$/.exec(part) ?? [];
      const unit = UNITS.find(({ spelled }) => spelled.test(spelling));
      return unit ? Number(amount) * unit.seconds : part;
    });
}
