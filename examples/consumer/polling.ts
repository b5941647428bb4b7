import { createPoller } from 'bmq/consumer';
import { consumer } from './webhook.ts';

const { BMQ_URL: url, BMQ_KEY: key } = process.env;
const stop = new AbortController();
process.once('SIGTERM', () => stop.abort());

await createPoller(consumer, { url, key, merchantId: '42', endpointId: 'warehouse' }).run(stop.signal);
