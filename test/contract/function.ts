export const FUNCTION_TIMEOUT_SECONDS = 10;

/** Reports each message whose body is "fail". It is also deployed as text, so it must stand alone. */
export const failMarked = async ({ Records }) => ({
  batchItemFailures: Records.filter(({ body }) => body === 'fail').map(({ messageId }) => ({
    itemIdentifier: messageId,
  })),
});
