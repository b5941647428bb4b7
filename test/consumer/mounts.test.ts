import { once } from 'node:events';
import { createServer } from 'node:http';
import express from 'express';
import { Hono } from 'hono';
import { describe, expect, it, onTestFinished } from 'vitest';
import { lambdaHandler, nodeListener, webhookReceiver } from '../../consumer/consumer.ts';
import { consumerOf } from './support/fixtures.ts';
import { jddjPost, SECRET, standardPost } from './support/requests.ts';

const PATH = '/hooks/djsw/order.paid';
const DATA = '{ "id": 9007199254740993, "name": "订单" }';

async function overHttp(listener, init) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return fetch(`http://127.0.0.1:${server.address().port}${PATH}`, init);
}

async function overLambda(receiver, event) {
  return { status: (await lambdaHandler(receiver)(event)).statusCode };
}

const mounts = {
  Node: (receiver, init) => overHttp(nodeListener(receiver), init),
  Express: (receiver, init) => overHttp(express().use('/hooks', nodeListener(receiver)).use(express.json()), init),
  'Express, after its raw parser': (receiver, init) =>
    overHttp(express().use(express.raw({ type: '*/*' }), nodeListener(receiver)), init),
  Hono: (receiver, init) => new Hono().mount('/hooks', receiver).request(PATH, init),
  'Lambda, behind a function URL': (receiver, { headers, body }) =>
    overLambda(receiver, {
      version: '2.0',
      rawPath: PATH,
      rawQueryString: '',
      headers,
      body: Buffer.from(body).toString('base64'),
      isBase64Encoded: true,
      requestContext: { domainName: 'shop.test', http: { method: 'POST' } },
    }),
  'Lambda, behind a REST API': (receiver, { headers, body }) =>
    overLambda(receiver, {
      httpMethod: 'POST',
      path: PATH,
      headers,
      multiValueHeaders: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, [value]])),
      body,
      requestContext: { domainName: 'shop.test' },
    }),
};

describe.each(Object.entries(mounts))('Mounted in %s', (_name, send) => {
  it.each([
    ['standard', standardPost],
    ['jddj', jddjPost],
  ])('a receiver verifies and handles the profile %s', async (profile, post) => {
    const seen = [];
    const consumer = consumerOf(({ data }) => seen.push(data));
    const response = await send(webhookReceiver(consumer, { secret: SECRET, profile }), post(DATA));
    expect([response.status, seen]).toEqual([200, [{ id: '9007199254740993', name: '订单' }]]);
  });
});

describe('The Node listener', () => {
  const listener = nodeListener(webhookReceiver(consumerOf(Boolean), { secret: SECRET, maxBodyBytes: 1_000 }));

  it('says so when a JSON parser took the body first', async () => {
    const response = await overHttp(express().use(express.json(), listener), standardPost());
    expect([response.status, await response.text()]).toEqual([500, expect.stringContaining('body parser')]);
  });

  it('answers a body that is too large, with or without a declared length', async () => {
    const text = 'x'.repeat(5_000);
    for (const body of [text, new Blob([text]).stream()]) {
      expect((await overHttp(listener, { method: 'POST', body, duplex: 'half' })).status).toBe(413);
    }
  });
});
