import type { HonoRequest } from 'hono';
import { receiptOf } from '../../shared/protocol/receipt.ts';
import { STANDARD_HEADERS } from '../../shared/protocol/standard.ts';
import { jsonResponse } from './http/json.ts';

/** Plays a merchant for `bmq verify`. It needs no key, so it stores nothing and repeats nothing of what it is sent. */
export async function receive(request: HonoRequest): Promise<Response> {
  return jsonResponse(200, receiptOf(await request.text(), request.header(STANDARD_HEADERS.signature) ?? ''));
}
