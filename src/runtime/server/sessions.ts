import { randomUUID } from "node:crypto";
import { type Blueprint, inMode } from "../blueprint.js";
import { EnvironmentError } from "../errors.js";
import { Session } from "../session.js";
import type { MaybePromise } from "../values.js";
import type { Settings } from "./settings.js";

const DETACHED_IDLE_TIMEOUT_MS = 15 * 60_000;

/** A session and its claim on the server's capacity. */
export interface Slot {
  readonly id: string;
  readonly session: Session;
  /** A session made over HTTP outlives the sockets that attach to it. */
  outlivesSocket: boolean;
  /** Set while a socket is attached. Ends that socket, with this explanation. */
  hangUp: ((error: EnvironmentError) => void) | undefined;
  usedAt: number;
}

/** Every session of one server. */
export class Sessions {
  readonly blueprint: Blueprint;
  readonly settings: Settings;
  /** The sessions that worker processes hold, which count against the same limit. */
  inWorkers = 0;

  readonly #slots = new Map<string, Slot>();
  readonly #throwaways = new Set<Session>();
  readonly #closing = new Set<Promise<void>>();
  readonly #sweeper: NodeJS.Timeout | undefined;

  constructor(blueprint: Blueprint, settings: Settings) {
    this.blueprint = inMode(blueprint, settings.mode);
    this.settings = settings;
    const idleTimeoutMs = settings.idleTimeoutMs ?? DETACHED_IDLE_TIMEOUT_MS;
    if (idleTimeoutMs > 0) this.#sweeper = setInterval(() => this.#expire(idleTimeoutMs), idleTimeoutMs / 4).unref();
  }

  get count(): number {
    return this.#slots.size + this.inWorkers;
  }

  get full(): boolean {
    return this.count >= this.settings.maxSessions;
  }

  open({ outlivesSocket }: { outlivesSocket: boolean }): Slot {
    if (this.full) throw this.#atCapacity(this.count);
    const session = new Session(this.blueprint, this.settings);
    const slot: Slot = { id: randomUUID(), session, outlivesSocket, hangUp: undefined, usedAt: Date.now() };
    this.#slots.set(slot.id, slot);
    return slot;
  }

  /** Finding a session counts as using it. */
  find(id: unknown): Slot | undefined {
    const slot = this.#slots.get(id as string);
    if (slot) slot.usedAt = Date.now();
    return slot;
  }

  /** Frees the slot at once, whatever its session is doing. */
  close(slot: Slot): void {
    if (this.#slots.delete(slot.id)) this.#dispose(slot.session);
  }

  /** Lends a session for one request. These have a limit of their own, so that a probe never takes an episode's slot. */
  async throwaway<T>(use: (session: Session) => MaybePromise<T>): Promise<T> {
    if (this.#throwaways.size >= this.settings.maxSessions) throw this.#atCapacity(this.#throwaways.size);
    const session = new Session(this.blueprint, this.settings);
    this.#throwaways.add(session);
    try {
      return await use(session);
    } finally {
      this.#throwaways.delete(session);
      this.#dispose(session);
    }
  }

  /** Resolves when every cleanup has run. */
  async closeAll(): Promise<void> {
    clearInterval(this.#sweeper);
    for (const slot of this.#slots.values()) this.close(slot);
    for (const session of this.#throwaways) this.#dispose(session);
    await Promise.all(this.#closing);
  }

  #dispose(session: Session): void {
    const closing: Promise<void> = session.close().then(() => void this.#closing.delete(closing));
    this.#closing.add(closing);
  }

  #atCapacity(active: number): EnvironmentError {
    const { maxSessions } = this.settings;
    const message = `Server at capacity: ${active}/${maxSessions} sessions active. Close one, or raise MAX_CONCURRENT_ENVS on the server.`;
    return new EnvironmentError("CAPACITY_REACHED", message, { active_sessions: active, max_sessions: maxSessions });
  }

  #expire(idleTimeoutMs: number): void {
    const now = Date.now();
    for (const slot of this.#slots.values()) {
      const exempt = slot.hangUp && this.settings.idleTimeoutMs === undefined;
      if (slot.session.busy) slot.usedAt = now;
      if (exempt || now - slot.usedAt < idleTimeoutMs) continue;
      const message = `The session expired after ${idleTimeoutMs / 1000} s without a call (OPENENV_IDLE_TIMEOUT_S).`;
      slot.hangUp?.(new EnvironmentError("SESSION_ERROR", message));
      this.close(slot);
    }
  }
}
