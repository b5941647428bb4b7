/** What feeds one queue that the forwarder drains. */
export interface Source {
  /** The bmq topic that its messages become. */
  readonly topic: string;
  /** Whether each body is an SNS notification around the message. */
  readonly sns: boolean;
}

/** By the name of the queue. */
export type Sources = Readonly<Record<string, Source>>;

export const SOURCES_ENVIRONMENT_NAME = 'BMQ_SOURCES';
