/** The most UTF-8 bytes of an event's data, before and after its rule. */
export const MAX_DATA_BYTES = 256 * 1024;

/** The most arrays and objects nested in an event's data, before and after its rule. */
export const MAX_DATA_DEPTH = 64;
