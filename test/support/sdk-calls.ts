/**
 * Runs `around(call, send)` in place of each SDK call that these clients make, where `call` is `{service, command, input}`
 * and `send(input?)` makes the real one, retries included, and answers with its output.
 */
export function interceptCalls(clients, around) {
  for (const [service, client] of Object.entries(clients)) {
    // A client that has already made a call would otherwise keep the middleware that it had then.
    client.handlers = undefined;
    client.middlewareStack.add(
      (next, { commandName }) =>
        async (args) => {
          let response: unknown;
          const send = async (input = args.input) => {
            const result = await next({ ...args, input });
            response = result.response;
            return result.output;
          };
          const output = await around(
            { service, command: commandName.replace(/Command$/, ''), input: args.input },
            send,
          );
          return { output, response };
        },
      { step: 'initialize', priority: 'high' },
    );
  }
}

/** An `instrument` for the sandbox whose `around(call, send)` a test can set, and clear, at any time. */
export function callTrap() {
  const trap = {
    around: undefined,
    clients: (fn, clients) =>
      interceptCalls(clients, (call, send) => (trap.around ? trap.around({ ...call, fn }, send) : send())),
  };
  return trap;
}
