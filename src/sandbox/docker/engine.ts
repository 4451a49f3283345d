import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { Agent } from "node:http";
import { hostname } from "node:os";
import { Duplex } from "node:stream";
import type Dockerode from "dockerode";
import { codeOf, messageOf } from "../../support/errors.js";
import { ProviderTimedOut, ProviderUnavailable } from "../../support/faults.js";
import { lastLines } from "../../support/text.js";
import { Tail } from "../output.js";
import type { ProviderOptions } from "../provider.js";
import { type DockerCommandOptions, type DockerCommandResult, runDocker } from "./command.js";
import { type Endpoint, findEndpoint, socketPathOf } from "./endpoint.js";
import type { EngineInfo } from "./engine-info.js";
import { readEngineInfo } from "./engine-info.js";

const ANSWER_TIMEOUT_MS = 60_000;

/** An engine that has answered: Docker, or Podman through its Docker API. */
export interface Engine {
  /** As `DOCKER_HOST` spells it. */
  readonly host: string;
  readonly api: Dockerode;
  /** For calls that go on as a two-way stream, whose input must be able to end before its output does. */
  readonly streams: Dockerode;
  readonly info: EngineInfo;
  /** The platform that the user wants packages to run as, if there is one. */
  readonly platform: string | undefined;
  /** Its published ports are on our loopback, unless it is remote or we run in one of its containers. */
  readonly isLocal: boolean;
  /** The builder inside this engine, as buildx names it. The user's default may keep its images elsewhere. */
  readonly builder: string;
  /** Runs the `docker` command against this engine. */
  docker(args: string[], options?: DockerCommandOptions): Promise<DockerCommandResult>;
}

/** The HTTP status of an error from the engine; undefined if the engine did not answer. */
export const statusOf = (error: unknown): number | undefined => (error as { statusCode?: number } | null)?.statusCode;

/** The engine's own words in an error. */
export const reasonOf = (error: unknown): string =>
  messageOf(error)
    .replace(/^\(HTTP code \d+\) .*? - /, "")
    .trim();

/** For `.catch`: these statuses mean that there is nothing left to do. */
export const tolerate =
  (...statuses: number[]) =>
  (error: unknown): undefined => {
    if (!statuses.includes(statusOf(error) ?? 0)) throw error;
  };

export function engineUnreachable(host: string, cause: unknown): ProviderUnavailable {
  const shown = host.replace(/\/\/[^/@]*@/, "//");
  if (codeOf(cause) === "EACCES") {
    return new ProviderUnavailable(`You are not allowed to use the Docker engine at ${shown}.`, {
      fix: "Join the `docker` group and log in again, or run Docker rootless.",
      cause,
    });
  }
  const plain = ["ENOENT", "ECONNREFUSED", "ECONNRESET", "EPIPE", "ABORT_ERR"].includes(codeOf(cause) ?? "");
  return new ProviderUnavailable(`No Docker engine answers at ${shown}${plain ? "." : `: ${reasonOf(cause)}`}`, {
    fix: "Start Docker or Podman's socket, or point DOCKER_HOST at an engine.",
    cause,
  });
}

/** Reaches an engine through the `docker` command, which knows the user's TLS and SSH settings. */
function commandAgent({ env }: Endpoint): Agent {
  const createConnection = (): Duplex => {
    const docker = spawn("docker", ["system", "dial-stdio"], { env: { ...process.env, ...env }, windowsHide: true });
    const complaint = new Tail(4096);
    const socket = Duplex.from({ readable: docker.stdout, writable: docker.stdin });
    docker.stderr.on("data", complaint.add);
    docker.on("error", (error) => socket.destroy(new Error(`the \`docker\` command is needed (${error.message})`)));
    docker.on("exit", (code) => code && socket.destroy(new Error(lastLines(String(complaint), 1))));
    return socket.on("error", () => {}).on("close", () => docker.kill());
  };
  return Object.assign(new Agent(), { createConnection });
}

const inContainer = (): boolean => ["/.dockerenv", "/run/.containerenv"].some((path) => existsSync(path));

/** Finds the engine and makes sure that it answers. Throws `ProviderUnavailable` otherwise. */
export async function openEngine({ signal, build }: ProviderOptions = {}): Promise<Engine> {
  const [endpoint, { default: Client }] = await Promise.all([findEndpoint(signal), import("dockerode")]);
  const socketPath = socketPathOf(endpoint);
  const deadline = AbortSignal.timeout(ANSWER_TIMEOUT_MS);
  // Whatever is not overridden here, the client takes from the environment.
  const transport = { protocol: "http", key: undefined, cert: undefined, ca: undefined, port: undefined } as const;
  const commandRoute = { host: "docker", agent: commandAgent(endpoint) };
  const throughCommand = (): Dockerode => new Client({ ...transport, ...commandRoute });
  let api: Dockerode;
  let info: EngineInfo;
  try {
    api = socketPath ? new Client({ ...transport, host: undefined, socketPath }) : throughCommand();
    info = await readEngineInfo(api, signal ? AbortSignal.any([signal, deadline]) : deadline);
  } catch (error) {
    signal?.throwIfAborted();
    if (!deadline.aborted || !socketPath) throw engineUnreachable(endpoint.host, error);
    throw new ProviderTimedOut(`The engine at ${endpoint.host} did not answer within ${ANSWER_TIMEOUT_MS / 1000} s.`, {
      fix: "Restart it, or try again when the machine is less busy.",
    });
  }
  if (!info.isLinux) {
    throw new ProviderUnavailable("The Docker engine does not run Linux containers.", {
      fix: 'Choose "Switch to Linux containers" in Docker Desktop.',
    });
  }
  return {
    host: endpoint.host,
    api,
    // Node cannot half-close a named pipe: it closes the whole of it after 50 ms of silence.
    streams: endpoint.host.startsWith("npipe:") ? throughCommand() : api,
    info,
    platform: build?.platform ?? (process.env.DOCKER_DEFAULT_PLATFORM || undefined),
    isLocal: socketPath !== undefined && (info.hostname === hostname() || !inContainer()),
    builder: endpoint.env.DOCKER_CONTEXT ?? "default",
    docker: (args, options) => runDocker(args, { ...options, env: { ...options?.env, ...endpoint.env } }),
  };
}
