import { Validations } from 'aws-cdk-lib';
import type { Construct } from 'constructs';

/** Tells cdk-nag, in an app that runs it, why some of its AWS Solutions rules do not apply here. */
export function acknowledge(scope: Construct, reasons: Readonly<Record<string, string>>): void {
  for (const [rule, reason] of Object.entries(reasons)) {
    Validations.of(scope).acknowledge({ id: `AwsSolutions-${rule}`, reason });
  }
}
