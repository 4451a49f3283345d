import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { ProviderUnavailable } from "../../support/faults.js";
import { lastLines } from "../../support/text.js";
import { DockerCommandMissing, runDocker } from "./command.js";

/** One engine, named so that the `docker` command and the API client cannot reach different ones. */
export interface Endpoint {
  /** As `DOCKER_HOST` spells it. */
  host: string;
  /** What makes the `docker` command use this engine. */
  env: Record<string, string | undefined>;
}

const WINDOWS_PIPE = "npipe:////./pipe/docker_engine";

function selectedContext(): string | undefined {
  if (process.env.DOCKER_CONTEXT) return process.env.DOCKER_CONTEXT;
  try {
    const folder = process.env.DOCKER_CONFIG || join(homedir(), ".docker");
    return JSON.parse(readFileSync(join(folder, "config.json"), "utf8")).currentContext || undefined;
  } catch {
    return undefined;
  }
}

async function contextEndpoint(name: string, signal: AbortSignal | undefined): Promise<Endpoint | undefined> {
  try {
    const args = ["context", "inspect", "--format", "{{.Endpoints.docker.Host}}", "--", name];
    const { exitCode, stdout, stderr } = await runDocker(args, { signal });
    if (exitCode === 0) return { host: stdout.trim(), env: { DOCKER_CONTEXT: name } };
    throw new ProviderUnavailable(`The Docker context "${name}" cannot be used: ${lastLines(stderr, 1)}`, {
      fix: "Choose another with `docker context use`.",
    });
  } catch (error) {
    if (error instanceof DockerCommandMissing) return undefined;
    throw error;
  }
}

function knownSocket(): string {
  if (process.platform === "win32") return WINDOWS_PIPE;
  const { XDG_RUNTIME_DIR } = process.env;
  const system = "/var/run/docker.sock";
  const personal = [".docker/run", ".docker/desktop", ".colima/default", ".orbstack/run", ".rd"]
    .map((folder) => join(homedir(), folder))
    .concat(XDG_RUNTIME_DIR ?? [])
    .map((folder) => join(folder, "docker.sock"));
  const podman = join(XDG_RUNTIME_DIR ?? "/run", "podman", "podman.sock");
  return `unix://${[system, ...personal, podman].find((path) => existsSync(path)) ?? system}`;
}

/** `DOCKER_HOST`, else the selected context, else the first of the usual sockets. */
export async function findEndpoint(signal?: AbortSignal): Promise<Endpoint> {
  if (process.env.DOCKER_HOST) return { host: process.env.DOCKER_HOST, env: {} };
  const context = selectedContext();
  const chosen = context && context !== "default" ? await contextEndpoint(context, signal) : undefined;
  if (chosen) return chosen;
  const host = knownSocket();
  return { host, env: { DOCKER_HOST: host, DOCKER_CONTEXT: undefined } };
}

/** The path of an endpoint that is a socket or a named pipe. */
export const socketPathOf = ({ host }: Endpoint): string | undefined => /^(?:unix|npipe):\/\/(.+)$/.exec(host)?.[1];
