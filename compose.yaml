# LocalStack for `npm run test:localstack` and `npm run test:deploy`, with BMQ_LOCALSTACK_URL=http://127.0.0.1:4566.
# This file has not been run: see docs/deploy.md.
services:
  localstack:
    # The last image that starts without an auth token.
    image: localstack/localstack:4.14.0
    ports:
      - 127.0.0.1:4566:4566
    environment:
      SQS_ENDPOINT_STRATEGY: path
      DISABLE_EVENTS: 1
      # bmq's functions are plain JavaScript, so they need no arm64 emulation.
      LAMBDA_IGNORE_ARCHITECTURE: 1
    volumes:
      # LocalStack runs each function in a container of its own.
      - /var/run/docker.sock:/var/run/docker.sock
