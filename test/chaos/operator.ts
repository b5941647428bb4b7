import { MerchantStore } from '../../shared/aws/merchant-store.ts';

const MAX_TRIES = 30;

/**
 * Changes the configuration through the API, and writes down what it did and when. The model and the audit go by these
 * notes. A shop is one creation of a merchant, and an endpoint one creation of an endpoint.
 */
export function createOperator(bmq) {
  const { now } = bmq.clock;
  const shops = [];
  const jobs = [];
  const fixedAt = {};

  /** Repeats a call until no fault strikes it. A deletion may have worked at an earlier try. */
  async function insist(method, path, body?, { orStatus = 0 } = {}) {
    for (let tries = 1; ; tries++) {
      const response = await bmq.api(method, path, body);
      const wasDeleted = method === 'DELETE' && (response.status === 404 || /no pause of its own/.test(response.text));
      if (response.status < 300 || response.status === orStatus || wasDeleted) return response.body;
      if (response.status < 500 || tries === MAX_TRIES)
        throw new Error(`${method} ${path} gave ${response.status}: ${response.text}`);
    }
  }

  const pathOf = (shop, rest = '') => `/v1/merchants/${shop.id}${rest}`;

  return {
    shops,
    fixedAt,
    insist,
    /** The jobs of one action that were asked for an event's shop and type after the event was published. */
    jobsFor: (action, { shop, publishedAt }, type) =>
      jobs.filter(
        (job) =>
          job.action === action && job.shop === shop && (job.messageType ?? type) === type && job.at >= publishedAt,
      ),

    async addShop(id) {
      await insist('PUT', pathOf({ id }), {});
      const { uid } = await new MerchantStore(bmq.sandbox.runtime).get(id);
      const shop = { id, uid, endpoints: [] };
      shops.push(shop);
      return shop;
    },
    /** Also makes it a regular merchant. */
    async link(store, partners) {
      await insist('PUT', pathOf(store), { partners: partners.map(({ id }) => id) });
      store.partners = partners;
    },
    async deleteShop(shop) {
      shop.deletedAt = now();
      for (const endpoint of shop.endpoints) endpoint.deletedAt ??= shop.deletedAt;
      await insist('DELETE', pathOf(shop));
    },

    /** `answer(endpoint)` gives the reply. `calls` has every webhook that came, with the status that it got. */
    async addEndpoint(shop, id, answer, { messageTypes = ['*'], ...settings } = {}) {
      const reusesId = shop.endpoints.some((earlier) => earlier.id === id);
      const endpoint = { id, messageTypes, ...settings, reusesId, createdAt: now(), calls: [], pings: 0 };
      const { url } = bmq.receiver.inbox((request) => {
        const reply = answer(endpoint);
        const body = request.body && JSON.parse(request.body);
        const items = body ? (body.items ?? [{ ...body, id: request.id }]) : [];
        if (!body) endpoint.pings++;
        for (const item of items)
          endpoint.calls.push({ ...item, at: request.at, status: reply.status, batchSize: items.length });
        return reply;
      });
      shop.endpoints.push(endpoint);
      await insist('PUT', pathOf(shop, `/endpoints/${id}`), {
        url: settings.profile === 'poll' ? undefined : url,
        messageTypes,
        ...settings,
      });
      return endpoint;
    },
    async deleteEndpoint(shop, endpoint) {
      endpoint.deletedAt = now();
      await insist('DELETE', pathOf(shop, `/endpoints/${endpoint.id}`));
    },
    enable: (shop, endpoint) => insist('POST', pathOf(shop, `/endpoints/${endpoint.id}/enable`)),
    pause: (shop, type) => insist('PUT', pathOf(shop, `/pauses/${type}`)),
    resume: (shop, type) => insist('DELETE', pathOf(shop, `/pauses/${type}`)),

    async fixType(name, definition) {
      fixedAt[name] = now();
      await insist('PUT', `/v1/message-types/${name}`, definition);
    },
    async startJob(action, shop?, filter = {}) {
      await insist('POST', '/v1/jobs', { action, merchantId: shop?.id, ...filter });
      jobs.push({ action, shop, ...filter, at: now() });
    },
  };
}
