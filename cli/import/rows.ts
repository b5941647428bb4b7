import { z } from 'zod';
import { endpointSchema, endpointWithSecretSchema } from '../../shared/api/endpoints.ts';
import { nameSchema } from '../../shared/api/fields.ts';
import { merchantSchema } from '../../shared/api/merchants.ts';
import { check } from '../../shared/api/problem.ts';
import { excerpt } from '../../shared/domain/json/excerpt.ts';
import type { Deployed } from '../sync/deployed.ts';
import { certainDamage, likelyDamageFinder } from './damage.ts';
import type { Sheet, SheetRow } from './sheet.ts';

const rowSchema = z.object({
  merchantId: nameSchema,
  name: merchantSchema.shape.name,
  tier: merchantSchema.shape.tier.unwrap().optional(),
  phones: merchantSchema.shape.phones.unwrap().optional(),
  partners: merchantSchema.shape.partners.unwrap().optional(),
  url: endpointSchema.shape.url.optional(),
  messageTypes: endpointSchema.shape.messageTypes.optional(),
  endpointId: nameSchema.optional(),
  secret: endpointWithSecretSchema.shape.secret,
  profile: endpointSchema.shape.profile.unwrap().optional(),
});

/** What is undefined was left out of the file, and is kept. The parts of a signature or of auth are checked together, later. */
export type Row = z.output<typeof rowSchema> &
  Omit<SheetRow['cells'], keyof typeof rowSchema.shape> & { readonly line: number };

/** A slash or a space may stand inside one number, so it separates only before the next `+`. */
const PHONE_SEPARATOR = /[,;|、\n]|(?<=\d)[\s/]+(?=\(?\+)/;
const NAME_SEPARATOR = /[,;|、\s]/;
const TOTAL_LABEL =
  /^(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|count|合计|合計|总计|總計|小计|总数|共计|итого)(?:[\s:：][\s:\d]*)?$/i;

/** Adds what is wrong with the other rows to the sheet's faults. */
export function soundRows(sheet: Sheet, deployed: Deployed, trustsValues: boolean): Row[] {
  const likelyDamage = trustsValues ? () => [] : likelyDamageFinder(deployed);
  const rows = sheet.isSecretsFile ? lastOfEachEndpoint(sheet.rows) : sheet.rows;
  return (trustsValues ? rows : withoutFooters(rows, sheet, deployed)).flatMap((row) => {
    const { line, cells } = row;
    const damage = [...certainDamage(row), ...likelyDamage(row)];
    const checked = check(rowSchema, {
      ...cells,
      merchantId: cells.merchantId?.normalize('NFKC'),
      tier: cells.tier?.toLowerCase(),
      phones: listOf(cells.phones, PHONE_SEPARATOR),
      partners: listOf(cells.partners, NAME_SEPARATOR),
      profile: cells.profile?.toLowerCase(),
      messageTypes: listOf(cells.messageTypes, NAME_SEPARATOR),
    });
    const errors = ('errors' in checked ? checked.errors : []).map(({ field, message }) => ({
      field: field.split('.')[0],
      message,
    }));
    const faults = [...damage, ...errors].filter(
      (fault) => (damage.find(({ field }) => field === fault.field) ?? fault) === fault,
    );
    for (const fault of faults) sheet.faults.push({ line, ...fault });
    return 'value' in checked && damage.length === 0 ? ({ ...cells, ...checked.value, line } as Row) : [];
  });
}

function lastOfEachEndpoint(rows: readonly SheetRow[]): SheetRow[] {
  return [...new Map(rows.map((row) => [`${row.cells.merchantId} ${row.cells.endpointId}`, row])).values()];
}

/** Skips rows of totals, and refuses a last row that is unlike all the others. Either would make a merchant. */
function withoutFooters(rows: readonly SheetRow[], { faults, warnings }: Sheet, { merchants }: Deployed): SheetRow[] {
  const hasUrls = rows.length > 1 && rows.slice(0, -1).every(({ cells }) => cells.url);
  return rows.filter(({ line, cells: { merchantId = '', ...others } }, at) => {
    const holdsWords = Object.values(others).some((text) => /\p{L}|^\+/u.test(text));
    if (holdsWords || merchants.has(merchantId)) return true;
    if (TOTAL_LABEL.test(merchantId)) {
      warnings.push({ line, message: `the row ${excerpt(merchantId)} looks like a total, and was skipped` });
      return false;
    }
    if (!hasUrls || at < rows.length - 1 || !/^\p{L}+$/u.test(merchantId)) return true;
    const message = `${excerpt(merchantId)} looks like a footer, not a merchant. Delete the row, or pass --trust-values`;
    faults.push({ line, field: 'merchantId', message });
    return false;
  });
}

/** Also takes a list as JSON or Python writes it. */
function listOf(cell: string | undefined, separator: RegExp): string[] | undefined {
  const items = cell
    ?.normalize('NFKC')
    .replaceAll(/["'[\]]/g, '')
    .split(separator);
  return items?.map((item) => item.trim()).filter(Boolean);
}
