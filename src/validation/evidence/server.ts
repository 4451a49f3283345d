import { randomBytes } from "node:crypto";
import { serverSpec } from "../../launch/spec.js";
import { missingVariables } from "../../launch/variables.js";
import { findPort } from "../../package/port.js";
import { Connection, type ConnectionOptions, MAX_EPISODE_BYTES } from "../../play/wire/connection.js";
import { WireFault } from "../../play/wire/fault.js";
import type { WireOptions } from "../../play/wire/http.js";
import { describeExit, waitUntilHealthy } from "../../sandbox/health.js";
import type { Sandbox, SandboxSpec } from "../../sandbox/provider.js";
import { StartFailed, StartTimedOut } from "../../support/faults.js";
import { lastLines } from "../../support/text.js";
import { blockedBy, type CheckContext, CheckEnded, perRun, skip, skipFor } from "../check.js";
import { TELEMETRY_TOKEN_PREFIX } from "../engine/redaction.js";
import { builtImage } from "./built-image.js";

const MAX_EPISODE_S = 300;

/** The package's server, running and healthy. */
export interface Server extends AsyncDisposable {
  readonly sandbox: Sandbox;
  readonly spec: SandboxSpec;
  readonly url: string;
  /** Opens its telemetry. */
  readonly token: string;
  /** A session with the time and the room for this many episodes: by default, one. */
  connect(options?: Partial<ConnectionOptions>, episodes?: number): Promise<Connection>;
}

/** The limits of one episode or request. */
export const wireOptions = ({ manifest, signal }: CheckContext): WireOptions => ({
  timeoutMs: Math.ceil(Math.min(manifest.resources.episode_timeout_s, MAX_EPISODE_S) * 1000),
  signal,
});

export const portOf = perRun((context) => findPort(context.package, context.build.buildArgs));

/** Skips the check if the package must not be started at all. */
export function requireStartable({ env, package: pkg }: CheckContext): void {
  if (pkg.declaration === "invalid") {
    throw new CheckEnded(blockedBy("static.manifest", "The manifest is not valid, so the package was not started."));
  }
  const missing = missingVariables(pkg, env);
  if (missing) throw new CheckEnded(skipFor(missing));
}

/** The launch that the manifest declares. */
export async function declaredLaunch(context: CheckContext): Promise<SandboxSpec> {
  requireStartable(context);
  const image = await builtImage(context);
  return serverSpec(await context.provider(), context.package, image, context);
}

/** Starts a sandbox that ends with the run at the latest. */
export async function startSandbox(context: CheckContext, spec: SandboxSpec): Promise<Sandbox> {
  const sandbox = await (await context.provider()).create(spec, context);
  context.defer(() => sandbox.stop());
  return sandbox;
}

const starts = perRun(() => ({ succeeded: 0 }));

/** The same launch has been seen to work, so a later one that is too slow says more about the machine. */
function slowStart(context: CheckContext, { message, log, fix }: StartTimedOut, isAsDeclared: boolean): Error {
  const allowMore = "OPENENV_START_TIMEOUT gives a slow start more seconds.";
  if (isAsDeclared && starts(context).succeeded > 0) {
    return new CheckEnded(skip("A second container of the image took too long to start.", allowMore));
  }
  const { port, origin } = portOf(context);
  return new StartFailed(`${message} Its port is ${port}, from ${origin}.`, { log, fix: `${fix} ${allowMore}` });
}

/** Starts a fresh server of one's own, as declared but for `changes`. */
export async function launch(context: CheckContext, changes: Partial<SandboxSpec> = {}): Promise<Server> {
  const declared = await declaredLaunch(context);
  const token = TELEMETRY_TOKEN_PREFIX + randomBytes(24).toString("hex");
  const spec = { ...declared, ...changes, env: { ...declared.env, OPENENV_VALIDATION_TOKEN: token, ...changes.env } };
  const sandbox = await startSandbox(context, spec);
  try {
    await waitUntilHealthy(sandbox, { timeoutMs: context.startTimeoutMs, signal: context.signal });
  } catch (error) {
    await sandbox.stop().catch(() => {});
    throw error instanceof StartTimedOut ? slowStart(context, error, Object.keys(changes).length === 0) : error;
  }
  starts(context).succeeded++;
  const url = sandbox.url ?? "";
  return {
    sandbox,
    spec,
    url,
    token,
    connect(options, episodes = 1) {
      const { timeoutMs, signal } = wireOptions(context);
      return Connection.open(url, {
        signal,
        timeoutMs: timeoutMs * episodes,
        maxBytes: MAX_EPISODE_BYTES * episodes,
        ...options,
      });
    },
    [Symbol.asyncDispose]: () => sandbox.stop(),
  };
}

/** Adds what the sandbox knows to a fault on the wire: that the server died, or what it logged. */
export async function explainFault(server: Server, error: unknown): Promise<unknown> {
  if (!(error instanceof WireFault)) return error;
  // The engine learns of an exit a moment after the socket does.
  for (let looks = error.kind === "closed" ? 10 : 1; looks > 0; looks--) {
    const exit = await describeExit(server.sandbox, "during the episode");
    if (exit) return new StartFailed(`${error.message} ${exit.message}`, { log: exit.log, fix: exit.fix });
    if (looks > 1) await new Promise((resolve) => setTimeout(resolve, 100));
  }
  const log = lastLines(await server.sandbox.logs(), 20);
  return new WireFault(error.kind, error.message, { code: error.code, log, fix: error.fix ?? "See the server's log." });
}

interface SharedServer {
  server: Promise<Server> | undefined;
  turn: Promise<unknown>;
}

const shared = perRun((): SharedServer => ({ server: undefined, turn: Promise.resolve() }));

/** The server that checks share, for a look at its sandbox. Playing on it takes `withServer`. */
export function sharedServer(context: CheckContext): Promise<Server> {
  const state = shared(context);
  state.server ??= launch(context);
  return state.server;
}

const isHealthy = (server: Server, signal: AbortSignal): Promise<boolean> =>
  waitUntilHealthy(server.sandbox, { timeoutMs: 5000, signal }).then(
    () => true,
    () => false,
  );

/**
 * Takes a turn on the shared server; many admit one connection only. One that `work` leaves hung or dead is replaced
 * for the next turn. Never await other shared evidence inside a turn: it may be waiting for its own.
 */
export function withServer<T>(context: CheckContext, work: (server: Server) => Promise<T>): Promise<T> {
  const state = shared(context);
  const result = state.turn.then(async () => {
    context.signal.throwIfAborted();
    const server = await sharedServer(context);
    // A step that timed out may hold the only slot for ever.
    let isStuck = false;
    try {
      return await work(server);
    } catch (error) {
      isStuck = error instanceof WireFault && error.kind === "timeout";
      throw await explainFault(server, error);
    } finally {
      if (isStuck || !(await isHealthy(server, context.signal))) state.server = undefined;
    }
  });
  state.turn = result.catch(() => {});
  return result;
}
