import type { ChildProcess } from "node:child_process";
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { EnvironmentError } from "../errors.js";
import type { Sessions } from "./sessions.js";
import { closeOnSignal, windDown, within } from "./shutdown.js";
import { Sockets } from "./sockets.js";

// The first process keeps the port, the count of sessions, and every session that HTTP can name. It hands each other
// socket to a worker, so the limit is exact and no request has to find its way to a particular process.

const WORKER_MARK = "OPENENV_WORKER_OF";

interface Handover {
  request: { method: string | undefined; url: string | undefined; headers: IncomingHttpHeaders };
  head: string;
}

interface Worker {
  readonly process: ChildProcess;
  sessions: number;
  /** Sockets that are still on their way to it. */
  readonly inTransit: Set<Socket>;
}

export const isWorker = (): boolean => process.env[WORKER_MARK] === String(process.ppid) && process.send !== undefined;

/** Serves the sockets that the first process hands over, until that process lets go. Never returns. */
export function runWorker(sessions: Sessions): Promise<never> {
  const sockets = new Sockets(sessions);
  const tell = (message: "ready" | "released"): void => void process.send?.(message, () => {});
  let stopping: Promise<void> | undefined;
  const stop = (): Promise<void> => {
    stopping ??= windDown(sessions, sockets);
    return stopping;
  };
  const accept = ({ request, head }: Handover, stream: Socket | undefined): void => {
    let held = true;
    const release = (): void => {
      if (held) tell("released");
      held = false;
    };
    if (!stream || stream.destroyed) release();
    else
      sockets.accept(request as IncomingMessage, stream.once("close", release), Buffer.from(head, "base64"), release);
  };
  let arrived: Socket | undefined;
  process.on("message", (message: "socket" | Handover, handle) => {
    if (message !== "socket") accept(message, arrived);
    arrived = (handle as Socket | undefined)?.on("error", () => {});
  });
  process.once("disconnect", () => void stop().then(() => process.exit()));
  closeOnSignal(stop);
  tell("ready");
  return new Promise(() => {});
}

export class Workers {
  readonly #sessions: Sessions;
  readonly #ready = new Set<Worker>();
  readonly #exits = new Map<ChildProcess, Promise<unknown>>();
  #stopping = false;

  constructor(sessions: Sessions) {
    this.#sessions = sessions;
  }

  async start(count: number): Promise<void> {
    await Promise.all(Array.from({ length: count }, () => this.#spawn()));
  }

  /** Hands a socket to the least busy worker. False when none is ready. */
  take({ method, url, headers }: IncomingMessage, stream: Socket, head: Buffer): boolean {
    const [worker] = [...this.#ready].sort((a, b) => a.sessions - b.sessions);
    if (!worker) return false;
    this.#count(worker, 1);
    const handover: Handover = { request: { method, url, headers }, head: head.toString("base64") };
    // This process reads from the socket until the worker acknowledges it, and Node holds the next message until then.
    // Were the two one message, the worker could answer the upgrade early, and the first frame be read here and lost.
    worker.inTransit.add(stream);
    worker.process.send("socket", stream, (error) => error && stream.destroy());
    worker.process.send(handover, () => worker.inTransit.delete(stream));
    return true;
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    for (const child of this.#exits.keys()) if (child.connected) child.disconnect();
    await within(2 * this.#sessions.settings.shutdownGraceMs + 500, Promise.all(this.#exits.values()));
    for (const child of this.#exits.keys()) child.kill("SIGKILL");
  }

  #count(worker: Worker, change: number): void {
    worker.sessions += change;
    this.#sessions.inWorkers += change;
  }

  async #spawn(): Promise<void> {
    const { fork } = await import("node:child_process");
    const [, script, ...args] = process.argv;
    if (!script)
      throw new EnvironmentError("INVALID_SETTING", "Workers run the server's script again, and there is none.");
    if (this.#stopping) return;
    const child = fork(script, args, { env: { ...process.env, [WORKER_MARK]: String(process.pid) } });
    const worker: Worker = { process: child, sessions: 0, inTransit: new Set() };
    const exited = new Promise((resolve) =>
      child.once("exit", (code, signal) => resolve(signal ?? code)).on("error", resolve),
    );
    this.#exits.set(child, exited);
    await new Promise<void>((resolve, reject) => {
      child.on("message", (message) => {
        if (message === "released" && this.#ready.has(worker)) this.#count(worker, -1);
        if (message !== "ready") return;
        this.#ready.add(worker);
        resolve();
      });
      void exited.then((cause) => {
        this.#exits.delete(child);
        this.#count(worker, -worker.sessions);
        for (const stream of worker.inTransit) stream.destroy();
        if (this.#ready.delete(worker)) this.#replace(cause);
        else reject(new EnvironmentError("WORKER_FAILED", `A worker ended (${cause}) before ${script} called serve.`));
      });
    });
  }

  #replace(cause: unknown): void {
    if (this.#stopping) return;
    const { log, report } = this.#sessions.settings;
    log(`A worker ended (${cause}), and its sessions with it. Starting another.`);
    this.#spawn().catch((error) => this.#stopping || report("starting a worker", error));
  }
}
