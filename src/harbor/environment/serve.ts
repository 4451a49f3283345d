import { EnvironmentError, type ServeOptions, type Server, serve } from "../../runtime/index.js";
import { OpenEnvError } from "../../support/errors.js";
import { type HarborEnvironmentOptions, openHarborEnvironment } from "./environment.js";

/** Each session holds a container. */
const DEFAULT_MAX_SESSIONS = 16;

export type ServeHarborOptions = HarborEnvironmentOptions &
  Pick<ServeOptions, "host" | "port" | "maxSessions" | "token" | "log">;

/** Serves a Harbor task, or a folder of them. Closing the server removes every sandbox; signals are the caller's. */
export async function serveHarborTasks(folder: string, options: ServeHarborOptions = {}): Promise<Server> {
  const { host, port, token, log, maxSessions = options.pool?.maxLive ?? DEFAULT_MAX_SESSIONS } = options;
  const tasks = await openHarborEnvironment(folder, { ...options, pool: { maxLive: maxSessions, ...options.pool } });
  const settings = { host, port, token, log, maxSessions, workers: 1, handleSignals: false };
  const server = await serve(tasks.environment, { ...settings, mode: "simulation" }).catch(async (error) => {
    await tasks.close();
    throw error instanceof EnvironmentError ? new OpenEnvError(error.message) : error;
  });
  const close = (): Promise<void> => server.close().finally(tasks.close);
  return {
    url: server.url,
    get activeSessions() {
      return server.activeSessions;
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}
