import { blueprintOf } from "../blueprint.js";
import type { Environment } from "../definition.js";
import { addressOf } from "./address.js";
import { type Exchange, exchanges } from "./exchanges.js";
import { localTransport } from "./local-transport.js";
import { SocketTransport } from "./socket-transport.js";
import type { Transport } from "./transport.js";
import type { Client, ConnectOptions, GenericEnvironment } from "./types.js";

async function openTransport(target: string | URL | Environment, options: ConnectOptions): Promise<Transport> {
  options.signal?.throwIfAborted();
  if (typeof target !== "string" && !(target instanceof URL)) return localTransport(blueprintOf(target), options);
  const transport = new SocketTransport(addressOf(target, options), options);
  await transport.opened;
  return transport;
}

/**
 * Opens a session: on a server, by its address or Space id, or in this process, from a definition.
 *
 * @example
 * await using client = await connect<typeof environment>("http://localhost:8000");
 * await client.reset({ seed: 7 });
 * const { observation, reward, done } = await client.step({ guess: 50 });
 */
export function connect<E extends Environment = GenericEnvironment>(
  target: string | URL,
  options?: ConnectOptions,
): Promise<Client<E>>;
export function connect<E extends Environment>(environment: E, options?: ConnectOptions): Promise<Client<E>>;
export async function connect(target: string | URL | Environment, options: ConnectOptions = {}): Promise<Client> {
  const transport = await openTransport(target, options);
  const ask = async <Result>({ request, read }: Exchange<Result>): Promise<Result> =>
    read(await transport.send(request));
  const close = (): Promise<void> => transport.close();
  const client: Record<keyof Client, unknown> = {
    reset: async (data?: unknown) => ask(exchanges.reset(data)),
    step: async (action: unknown) => ask(exchanges.step(action)),
    state: () => ask(exchanges.state()),
    listTools: () => ask(exchanges.listTools()),
    callTool: async (name: string, input?: unknown) => ask(exchanges.callTool(name, input)),
    schema: () => transport.describe("schema"),
    metadata: () => transport.describe("metadata"),
    close,
    [Symbol.asyncDispose]: close,
  };
  return client as Client;
}
