import { familyOf } from "../../play/actions/families.js";
import { baseOf, locate, parseAddress } from "../../play/wire/address.js";
import { answered, ask, objectIn } from "../../play/wire/endpoint.js";
import { connect } from "../../runtime/client/connect.js";
import type { Client, ConnectOptions } from "../../runtime/client/types.js";
import { hasCode } from "../../runtime/errors.js";
import { delay } from "../../support/async.js";
import { OpenEnvError, UsageError } from "../../support/errors.js";
import type { Settings } from "../settings.js";
import { tasksOfSplit } from "./split.js";
import { REPLY_TIMEOUT_MS, type Target } from "./target.js";

const HTTP_TIMEOUT_MS = 30_000;
const RECONNECT_PAUSES_MS = [200, 800, 2000];

function refuseSandboxFlags({ sandbox, isolate, createsPerSec, env }: Settings): void {
  const given = { "--sandbox": sandbox, "--isolate": isolate, "--creates-per-sec": createsPerSec, "--env": env };
  const [flag] = Object.entries(given).find(([, value]) => value) ?? [];
  if (flag) throw new UsageError(`${flag} does not apply to a server that is already running.`, `Leave out ${flag}.`);
}

/** A server that others run may be restarting. */
async function connectPatiently(url: string, options: ConnectOptions): Promise<Client> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await connect(url, { ...options, timeoutMs: REPLY_TIMEOUT_MS, connectTimeoutMs: HTTP_TIMEOUT_MS });
    } catch (error) {
      const pauseMs = RECONNECT_PAUSES_MS[attempt];
      if (pauseMs === undefined || !hasCode(error, "CONNECTION_FAILED")) throw error;
      await delay(pauseMs, options.signal);
    }
  }
}

/** A server that someone else runs: at an address, or in a Space. */
export async function remoteTarget(name: string, address: string, settings: Settings): Promise<Target> {
  refuseSandboxFlags(settings);
  const httpAddress = address.replace(/^ws(s?:)/i, "http$1").replace(/(?<!\/)\/(ws|web)\/?$/, "");
  const token = process.env.OPENENV_AUTH_TOKEN?.trim() || undefined;
  const { endpoint, space } = await locate(httpAddress, { token, timeoutMs: HTTP_TIMEOUT_MS, signal: settings.signal });
  const { url, authorization } = endpoint;
  const reply = await ask(endpoint, "/metadata");
  settings.signal?.throwIfAborted();
  if (!answered(reply)) {
    throw new OpenEnvError(`${url} does not answer: ${reply.failure}`, {
      fix: "Check the address, and that its server runs.",
    });
  }
  if (reply.status === 401) {
    throw new OpenEnvError(`${url} needs a token.`, { fix: "Put the right one in OPENENV_AUTH_TOKEN." });
  }
  if (reply.status >= 500 && space?.stage && space.stage !== "RUNNING") {
    throw new OpenEnvError(`The Space is ${space.stage}.`, { fix: "Open its page, and wait until it runs." });
  }
  const about = objectIn(reply);
  const family = familyOf(name, settings.datasetConfig ?? {});
  const label = name.includes("://") ? baseOf(parseAddress(name.replace(/^ws/i, "http"))) : name;
  const served = typeof about.name === "string" ? `${about.name}@${about.version ?? "unversioned"}` : url;
  return {
    label,
    identity: family ? name : (space?.id ?? served),
    url,
    ...family,
    tasks: async () => (settings.split === undefined ? undefined : tasksOfSplit(endpoint, settings.split)),
    async open(signal) {
      const client = await connectPatiently(url, { headers: authorization ? { authorization } : undefined, signal });
      return { client, [Symbol.asyncDispose]: client.close };
    },
    [Symbol.asyncDispose]: async () => {},
  };
}
