import { excerpt } from '../../shared/domain/json/excerpt.ts';
import type { Fault } from '../failure.ts';
import type { Deployed } from '../sync/deployed.ts';
import { COLUMNS, type SheetRow } from './sheet.ts';

// What spreadsheets do to values. Some damage is certain; a value that only looks damaged can be let through.

const SCIENTIFIC = /^\+?\d(?:[.,]\d+E[+-]?|E\+)\d+$/i;
const FORMATTED_NUMBER = /^(?:\d+[.,]0+|\d{1,3}(?:[,\s]\d{3})+)$/;
/** A spreadsheet keeps 15 digits of a number, and writes zeros for the rest. */
const CUT_TO_15_DIGITS = /^[1-9]\d{14}0+$/;
const MONTH = '(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)';
/** What becomes of an id such as `1-2`. */
const DATE = new RegExp(`^(?:\\d\\d?-${MONTH}(?:-\\d\\d)?|${MONTH}-\\d\\d|\\d+/\\d+/\\d+)$`);
const FORMULA_ERROR = /^#(?:N\/A|NAME\?|REF!|VALUE!|DIV\/0!|NUM!|NULL!|SPILL!|#+)$/;
/** Saved in an encoding that lacks them, letters become question marks. */
const LOST_LETTERS = /\?\?|^\?|\p{L}\?\p{L}/u;
/** UTF-8 that was opened as Windows-1252 or GBK, and saved again. */
const GARBLED = /[ÃÂ][\u0080-\u00BF€‚„…†‡ˆ‰Š‹Œ‘’“”•–—˜™š›œŸ]|[ä-é][\u0080-\u00BF€‚„…†‡ˆ‰‹•˜™›]{2}|â€|锟斤拷/;

const AS_TEXT = 'Format the column as text, and enter the values again';
const IF_RIGHT = 'If it is right, pass --trust-values';

export function* certainDamage({ cells }: SheetRow): Iterable<Fault> {
  const { phones = '', url = '', name = '' } = cells;
  for (const field of COLUMNS) {
    const text = cells[field] ?? '';
    if (FORMULA_ERROR.test(text)) yield { field, message: `${excerpt(text)} is a spreadsheet's error, not a value` };
  }
  for (const field of ['secret', 'basicPassword', 'oauthClientId', 'oauthClientSecret'] as const) {
    const message = `a spreadsheet has turned this into a number. ${AS_TEXT}`;
    if (/^\d(?:[.,]\d+)?E\+\d+$/.test(cells[field] ?? '')) yield { field, message };
  }
  for (const field of ['merchantId', 'endpointId'] as const) {
    const id = cells[field] ?? '';
    if (SCIENTIFIC.test(id) || FORMATTED_NUMBER.test(id)) {
      yield { field, message: `a spreadsheet has turned this id into the number ${excerpt(id)}. ${AS_TEXT}` };
    }
  }
  if (SCIENTIFIC.test(phones) || /^(?:-?\d+(?:\.0+)?$|=)/.test(phones)) {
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

export function likelyDamageFinder({ merchants }: Deployed): (row: SheetRow) => Iterable<Fault> {
  const paddedIds = new Map(
    [...merchants.keys()].filter((id) => /^0+\d+$/.test(id)).map((id) => [id.replace(/^0+(?=.)/, ''), id]),
  );

  return function* ({ cells, textColumns }) {
    const { merchantId = '', name } = cells;
    for (const field of (['merchantId', 'endpointId'] as const).filter((column) => !textColumns.includes(column))) {
      const id = cells[field] ?? '';
      const padded = field === 'merchantId' && !merchants.has(id) && paddedIds.get(id);
      const cause =
        (CUT_TO_15_DIGITS.test(id) && 'cut this id to 15 digits, and put zeros for the rest') ||
        (DATE.test(id) && 'turned this id into a date') ||
        (padded && `dropped the zeros of the merchant ${padded}`);
      if (cause) yield { field, message: `${id}: a spreadsheet seems to have ${cause}. ${AS_TEXT}. ${IF_RIGHT}` };
    }

    const stored = merchants.get(merchantId)?.name;
    if (name === undefined || name === stored) return;
    if (LOST_LETTERS.test(name) || GARBLED.test(name) || name === stored?.replaceAll(/[^ -~]/gu, '?')) {
      const advice = 'Save the original as .xlsx or "CSV UTF-8"';
      const message = `${excerpt(name)} seems to have lost characters in another encoding. ${advice}. ${IF_RIGHT}`;
      yield { field: 'name', message };
    } else if (SCIENTIFIC.test(name)) {
      yield { field: 'name', message: `a spreadsheet seems to have made this the number ${name}. ${IF_RIGHT}` };
    }
  };
}
