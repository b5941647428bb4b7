import { startLocalAws } from '../../sandbox/aws/local-aws.ts';
import { systemClock } from '../../shared/clock.ts';

const { endpoint, dynamoEndpoint } = await startLocalAws({ port: 0, dataDir: process.argv[2], clock: systemClock });
process.send({ endpoint, dynamoEndpoint });
