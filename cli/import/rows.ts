import { z } from 'zod';
import { endpointSchema } from '../../shared/api/endpoints.ts';
import { nameSchema } from '../../shared/api/fields.ts';
import { merchantSchema } from '../../shared/api/merchants.ts';
import { check } from '../../shared/api/problem.ts';
import { excerpt } from '../../shared/domain/json/excerpt.ts';
import type { Fault } from '../failure.ts';
import type { Sheet, SheetRow } from './sheet.ts';

const rowSchema = z.object({
  merchantId: nameSchema,
  name: merchantSchema.shape.name,
  tier: merchantSchema.shape.tier.unwrap().optional(),
  phones: merchantSchema.shape.phones.unwrap().optional(),
  url: endpointSchema.shape.url.optional(),
  messageTypes: endpointSchema.shape.messageTypes.optional(),
  endpointId: nameSchema.optional(),
});

/** What is undefined was left out of the file, and is kept. */
export type Row = z.output<typeof rowSchema> & { readonly line: number };

const SCIENTIFIC = /^\+?\d(?:[.,]\d+E[+-]?|E\+)\d+$/i;
const FORMATTED_NUMBER = /^(?:\d+[.,]0+|\d{1,3}(?:[,\s]\d{3})+)$/;
/** A spreadsheet keeps 15 digits of a number, and writes zeros for the rest. */
const PERHAPS_ROUNDED = /^[1-9]\d{14}0{2,}$/;
const AS_TEXT = 'Format the column as text, and enter the values again';

/** Adds what is wrong with the other rows to the sheet's faults. */
export function soundRows({ rows, faults, warnings }: Sheet): Row[] {
  return rows.flatMap(({ line, cells }) => {
    const damage = [...damageTo(cells)];
    const checked = check(rowSchema, {
      ...cells,
      merchantId: cells.merchantId?.normalize('NFKC'),
      tier: cells.tier?.toLowerCase(),
      phones: listOf(cells.phones, /[,;|/、\n]|(?<=\d)\s+(?=\(?\+)/),
      messageTypes: listOf(cells.messageTypes, /[,;|、\s]/),
    });
    const errors = ('errors' in checked ? checked.errors : [])
      .map(({ field, message }) => ({ field: field.split('.')[0], message }))
      .filter(({ field }) => !damage.some((each) => each.field === field));
    for (const fault of [...damage, ...errors]) faults.push({ line, ...fault });
    if (PERHAPS_ROUNDED.test(cells.merchantId ?? '')) {
      const message = `${cells.merchantId} ends in zeros, as if a spreadsheet had rounded it to 15 digits. Check it`;
      warnings.push({ line, field: 'merchantId', message });
    }
    return 'value' in checked && damage.length === 0 ? { ...checked.value, line } : [];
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

function* damageTo({ merchantId = '', phones = '', url = '', name = '' }: SheetRow['cells']): Iterable<Fault> {
  if (SCIENTIFIC.test(merchantId) || FORMATTED_NUMBER.test(merchantId)) {
    const message = `a spreadsheet has turned this id into the number ${excerpt(merchantId)}. ${AS_TEXT}`;
    yield { field: 'merchantId', message };
  }
  if (SCIENTIFIC.test(phones) || /^(?:-?\d+(?:\.0+)?$|[=#])/.test(phones)) {
    const message =
      `${excerpt(phones)} is not + and a country code and a number, as in +86 138 0013 8000. A spreadsheet takes a ` +
      `phone for a number or a formula, and drops the + or some digits. ${AS_TEXT}`;
    yield { field: 'phones', message };
  }
  if (/\s|[,;|]https?:\/\//i.test(url)) {
    yield { field: 'url', message: 'expected one URL, without spaces. Give each URL a row of its own' };
  }
  if (name.includes('\uFFFD')) {
    yield { field: 'name', message: `${excerpt(name)} lost characters when the file was saved in another encoding` };
  }
}
