import type { Sandbox } from "../../sandbox/provider.js";
import { OpenEnvError } from "../../support/errors.js";
import { isMachineBusy } from "../../support/load.js";
import { sum } from "../../support/numbers.js";
import type { Session } from "../session/session.js";

/** A server that answers. */
export interface Server {
  readonly url: string;
  readonly headers?: Record<string, string> | undefined;
  /** Undefined where someone else runs it. */
  readonly sandbox?: Sandbox | undefined;
  stop(): Promise<void>;
}

/** Where a target gets its servers. */
export interface ServerSource<S extends Server = Server> {
  start(): Promise<S>;
  /** How many may run at once. */
  most: number;
  /** Start one for each waiting player, and not only once waiting has cost more than a start. */
  isEager?: boolean | undefined;
  /** Whether a server is to serve no more. */
  isSpent?: ((ageMs: number, episodes: number) => boolean) | undefined;
}

/** A server that is running already. `most` players may be on it at once. */
export const serverAt = (url: string, headers?: Server["headers"], most = 1): ServerSource => ({
  start: async () => ({ url, headers, stop: async () => {} }),
  most,
  isEager: true,
});

/** A running server, and who is on it. */
export interface Host<S extends Server = Server> {
  readonly server: S;
  readonly startedAt: number;
  busy: number;
  /** How many sessions it has lent. */
  episodes: number;
  /** How many sessions it has been seen to admit. */
  limit: number;
  isHeldAlone: boolean;
  isBroken: boolean;
  /** Open sessions that can be reset again. */
  readonly idle: Session[];
}

interface Waiter<S extends Server> {
  alone: boolean;
  admit(host: Host<S>): void;
  refuse(error: unknown): void;
}

const LEAST_WAIT_BEFORE_ADDING_MS = 2000;

/** Gives out places on a source's servers in the order of asking. It adds servers, and replaces those that break. */
export class ServerGroup<S extends Server> {
  sessionsPerServer = 1;
  readonly #hosts = new Set<Host<S>>();
  readonly #waiting: Waiter<S>[] = [];
  readonly #pending = new Set<Promise<unknown>>();
  #starting = 0;
  #most: number;
  #startMs = 0;
  #addTimer: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(private readonly source: ServerSource<S>) {
    this.#most = source.most;
  }

  get capacity(): number {
    return this.source.isEager ? this.#most : Math.max(sum([...this.#hosts].map((host) => this.#room(host))), 1);
  }

  #room(host: Host<S>): number {
    return Math.min(host.limit, this.sessionsPerServer);
  }

  take(alone: boolean, signal?: AbortSignal): Promise<Host<S>> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const leave = (): void => {
        this.#waiting.splice(this.#waiting.indexOf(waiter), 1);
        reject(signal?.reason);
      };
      const settle =
        <Value>(answer: (value: Value) => void) =>
        (value: Value): void => {
          signal?.removeEventListener("abort", leave);
          answer(value);
        };
      const waiter: Waiter<S> = { alone, admit: settle(resolve), refuse: settle(reject) };
      signal?.addEventListener("abort", leave);
      this.#waiting.push(waiter);
      this.#dispatch();
    });
  }

  give(host: Host<S>): void {
    host.busy--;
    host.isHeldAlone = false;
    if (host.isBroken || this.source.isSpent?.(Date.now() - host.startedAt, host.episodes)) this.#hosts.delete(host);
    if (!this.#hosts.has(host) && host.busy === 0) this.#track(this.#stop(host));
    this.#dispatch();
  }

  #dispatch(): void {
    for (let [next] = this.#waiting; next; [next] = this.#waiting) {
      if (this.#isClosed) {
        this.#waiting.shift()?.refuse(new OpenEnvError("The run has ended."));
        continue;
      }
      const { alone } = next;
      const host = [...this.#hosts].find((one) => !one.isHeldAlone && one.busy < (alone ? 1 : this.#room(one)));
      if (!host) break;
      host.busy++;
      host.isHeldAlone = alone;
      this.#waiting.shift()?.admit(host);
    }
    if (this.#waiting.length > 0) this.#grow();
    else this.#stopGrowing();
  }

  #grow(): void {
    const hasRoom = (): boolean => this.#hosts.size + this.#starting < this.#most;
    const wanted = this.source.isEager ? this.#waiting.length : this.#hosts.size === 0 ? 1 : 0;
    while (this.#starting < wanted && hasRoom()) this.#track(this.#start());
    if (this.#starting > 0 || this.#addTimer || !hasRoom()) return;
    const add = async (): Promise<void> => {
      // A server that serves several sessions is held up by the CPU, of which a second server gets no more.
      const isUseless = this.capacity > this.#hosts.size && (await isMachineBusy());
      this.#addTimer = undefined;
      if (!isUseless && this.#waiting.length > 0 && hasRoom()) this.#track(this.#start());
    };
    this.#addTimer = setTimeout(add, Math.max(this.#startMs, LEAST_WAIT_BEFORE_ADDING_MS));
  }

  #stopGrowing(): void {
    clearTimeout(this.#addTimer);
    this.#addTimer = undefined;
  }

  async #start(): Promise<void> {
    const began = Date.now();
    this.#starting++;
    try {
      const server = await this.source.start();
      const startedAt = Date.now();
      this.#startMs = startedAt - began;
      this.#hosts.add({
        server,
        startedAt,
        busy: 0,
        episodes: 0,
        limit: Infinity,
        isHeldAlone: false,
        isBroken: false,
        idle: [],
      });
    } catch (error) {
      // The servers that run will do, unless each player was promised its own.
      if (this.#hosts.size > 0 && !this.source.isEager) this.#most = this.#hosts.size;
      else for (const waiter of this.#waiting.splice(0)) waiter.refuse(error);
    }
    this.#starting--;
    this.#dispatch();
  }

  async #stop({ idle, server }: Host<S>): Promise<void> {
    await Promise.all(idle.splice(0).map((session) => session[Symbol.asyncDispose]()));
    // Whoever made the sandbox reports one that will not go.
    await server.stop().catch(() => {});
  }

  #track(work: Promise<unknown>): void {
    this.#pending.add(work);
    void work.finally(() => this.#pending.delete(work));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#dispatch();
    await Promise.all(this.#pending);
    await Promise.all([...this.#hosts].map((host) => this.#stop(host)));
  }
}
