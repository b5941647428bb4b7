/** The files of a project that uses the package. Each is type checked, and then run. */
export const USER_FILES = {
  'tsconfig.json': JSON.stringify({
    compilerOptions: {
      strict: true,
      module: 'nodenext',
      target: 'esnext',
      types: ['node'],
      // So that a mistake in the package's own declarations shows.
      skipLibCheck: false,
    },
  }),

  'receiver.mts': `
    import { createConsumer, NeedRetry, PermanentError } from 'bmq/consumer';
    import { dynamoStore } from 'bmq/consumer/dynamodb';
    import { postgresStore } from 'bmq/consumer/postgres';
    import { redisStore } from 'bmq/consumer/redis';

    // @ts-expect-error: the types are real ones, not any
    const misuse = () => redisStore(42);
    console.log([createConsumer, NeedRetry, PermanentError, dynamoStore, postgresStore, misuse].map((each) => typeof each).join());
  `,

  // CommonJS, as `cdk init` makes an app.
  'app.cts': `
    import { App, Stack } from 'aws-cdk-lib';
    import { Topic } from 'aws-cdk-lib/aws-sns';
    import { Bmq, type BmqProps } from 'bmq/cdk';

    const app = new App({ outdir: 'cdk.out' });
    const stack = new Stack(app, 'Shop');
    const props: BmqProps = { sources: [{ topic: 'order', snsTopic: new Topic(stack, 'Orders') }] };
    const bmq = new Bmq(stack, 'Webhooks', props);
    // @ts-expect-error: the types are real ones, not any
    bmq.eventBus.nothing;
    app.synth();
  `,
};
