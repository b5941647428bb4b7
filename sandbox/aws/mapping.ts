/** An event source mapping as Lambda describes it, and what the sandbox keeps besides. */
export interface Mapping {
  UUID: string;
  EventSourceArn: string;
  FunctionArn: string;
  BatchSize: number;
  MaximumBatchingWindowInSeconds: number;
  FunctionResponseTypes: 'ReportBatchItemFailures'[];
  ScalingConfig?: { MaximumConcurrency?: number };
  State: 'Creating' | 'Enabling' | 'Enabled' | 'Disabling' | 'Disabled' | 'Updating' | 'Deleting';
  /** Epoch seconds. */
  LastModified: number;
  /** Whether messages are being taken. It changes only when a transition ends. */
  polling: boolean;
  transition?: { endsAt: number; enabled: boolean };
}
