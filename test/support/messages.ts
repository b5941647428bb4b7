/** For calling `Sender` without a delivery. */
export const MESSAGE = {
  id: 'dlv_1',
  messageType: 'order',
  eventId: 'e1',
  eventTime: '',
  merchantId: '42',
  data: '{}',
};
