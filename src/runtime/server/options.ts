/** What is left out comes from the environment variable named, and then from the default. */
export interface ServeOptions {
  /** `PORT`; 8000. With 0 a free one is taken. */
  port?: number | undefined;
  /** `HOST`; 127.0.0.1. A container needs 0.0.0.0. */
  host?: string | undefined;
  /** `OPENENV_MODE`; simulation. In production, callers get the tools, and no reset, step or state. */
  mode?: "simulation" | "production" | undefined;
  /** `MAX_CONCURRENT_ENVS`; the definition's, or 10,000. */
  maxSessions?: number | undefined;
  /** `OPENENV_STEP_TIMEOUT_S`; the definition's, or 60 s. 0 is no limit. */
  stepTimeoutMs?: number | undefined;
  /** `OPENENV_IDLE_TIMEOUT_S`; 15 minutes for a session with no socket, never for one with. 0 is never for both. */
  idleTimeoutMs?: number | undefined;
  /** `OPENENV_PING_INTERVAL_S`; 20 s. A peer that misses two pings is dropped. 0 sends none. */
  pingIntervalMs?: number | undefined;
  /** `OPENENV_MAX_MESSAGE_BYTES`; 16 MiB, for a frame or a request body. */
  maxMessageBytes?: number | undefined;
  /** `OPENENV_SHUTDOWN_GRACE_S`; 4 s for running calls to finish, and as long again for cleanups. */
  shutdownGraceMs?: number | undefined;
  /** `OPENENV_WORKERS`; 1. With more, each is a process that runs your script again, up to its call of `serve`. */
  workers?: number | undefined;
  /** `OPENENV_AUTH_TOKEN`; none. A bearer token that all but `/health` and the empty page then require. */
  token?: string | undefined;
  /** `OPENENV_ALLOWED_ORIGINS`; none. Sites, other than the server's own, whose pages may call it. */
  allowedOrigins?: readonly string[] | undefined;
  /** `ENABLE_WEB_INTERFACE`; true. Whether the page at `/` and `/web` is served. */
  page?: boolean | undefined;
  /** Whether SIGINT and SIGTERM shut the server down and end the process. Default: true. */
  handleSignals?: boolean | undefined;
  /** Takes the start-up line and the environment's errors. Default: standard error. */
  log?: ((line: string) => void) | undefined;
}

export interface Server extends AsyncDisposable {
  /** Such as `http://127.0.0.1:8000`. */
  readonly url: string;
  readonly activeSessions: number;
  /** Lets running calls finish, closes every session and runs its cleanups. Safe to repeat. */
  close(): Promise<void>;
}
