import type { Package } from "../../package/package.js";
import { connect } from "../../runtime/client/connect.js";
import { describeExit } from "../../sandbox/health.js";
import { DEFAULT_LIFETIME_MS } from "../../sandbox/ownership.js";
import { SandboxPool } from "../../sandbox/pool.js";
import type { Lease } from "../../sandbox/pool-options.js";
import type { SandboxSpec } from "../../sandbox/provider.js";
import { stopOn } from "../../support/fault-text.js";
import { lastLines } from "../../support/text.js";
import type { Settings } from "../settings.js";
import { providerFor, specOfImage, specOfPackage } from "./launch.js";
import { tasksOfSplit } from "./split.js";
import { REPLY_TIMEOUT_MS, type Session, type Target } from "./target.js";

/** No episode begins in an older sandbox. Each lives for this long and one episode more. */
const RETIREMENT_MS = DEFAULT_LIFETIME_MS / 2;
/** The oracle's sandbox lasts for the whole run. */
const LONGEST_RUN_MS = 24 * 60 * 60_000;
const LEAST_REPLY_TIMEOUT_MS = 90_000;

interface Server {
  lease: Lease;
  startedAt: number;
  hasServed?: boolean;
}

/** A folder or an image. Each running episode has a sandbox to itself, which then serves the next, unless `isolate`. */
export function sandboxedTarget(name: string, pkg: Package | undefined, settings: Settings): Target {
  if (pkg && (!pkg.document || pkg.declaration === "invalid")) stopOn(pkg.problems, "The manifest is not valid.");
  const { signal, onProgress, createsPerSec, isolate, split } = settings;
  const declared = pkg?.declaration === "valid" ? pkg.manifest.resources.episode_timeout_s * 1000 : undefined;
  const timeoutMs = declared ? Math.max(declared, LEAST_REPLY_TIMEOUT_MS) : REPLY_TIMEOUT_MS;
  const idle: Server[] = [];
  let starting: Promise<{ pool: SandboxPool; spec: SandboxSpec }> | undefined;

  async function startPool() {
    const provider = await providerFor(settings);
    const launch = await (pkg ? specOfPackage(provider, pkg, settings) : specOfImage(provider, name, settings));
    const spec = { ...launch, lifetimeMs: RETIREMENT_MS + settings.episodeTimeout * 1000 };
    return {
      spec,
      pool: new SandboxPool(provider, spec, { createsPerSecond: createsPerSec ?? 0, signal, onProgress }),
    };
  }

  async function takeServer(signal?: AbortSignal): Promise<Server> {
    starting ??= startPool();
    const { pool } = await starting;
    for (let server = idle.pop(); server; server = idle.pop()) {
      if (Date.now() - server.startedAt < RETIREMENT_MS) return server;
      await server.lease.release();
    }
    return { lease: await pool.acquire({ signal }), startedAt: Date.now() };
  }

  async function open(signal?: AbortSignal): Promise<Session> {
    const server = await takeServer(signal);
    const { sandbox, release } = server.lease;
    const client = await connect(sandbox.url as string, { signal, timeoutMs }).catch(async (error) => {
      await release();
      // It may have died since its last episode.
      if (server.hasServed) return undefined;
      throw error;
    });
    if (!client) return open(signal);
    server.hasServed = true;
    let isReusable = !isolate;
    return {
      client,
      async condemn() {
        isReusable = false;
        const exit = await describeExit(sandbox, "during the episode").catch(() => undefined);
        return exit && `${exit.message} ${lastLines(exit.log, 3)}`.trim();
      },
      async [Symbol.asyncDispose]() {
        await client.close();
        if (isReusable) idle.push(server);
        else await release();
      },
    };
  }

  return {
    label: name,
    identity: pkg ? `${pkg.manifest.name}@${pkg.manifest.version ?? "unversioned"}` : name,
    pkg,
    open,
    async tasks() {
      if (split === undefined) return undefined;
      const server = await takeServer(signal);
      idle.push(server);
      return tasksOfSplit(
        { url: server.lease.sandbox.url as string, authorization: undefined, timeoutMs, signal },
        split,
      );
    },
    async idleSandbox(files) {
      starting ??= startPool();
      const { pool, spec } = await starting;
      return pool.acquire({
        signal,
        spec: { ...spec, port: undefined, idle: true, files, lifetimeMs: LONGEST_RUN_MS },
      });
    },
    async [Symbol.asyncDispose]() {
      await (await starting?.catch(() => undefined))?.pool.close();
    },
  };
}
