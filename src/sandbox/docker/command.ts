import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { codeOf } from "../../support/errors.js";
import { ProviderUnavailable } from "../../support/faults.js";
import { makeFolder } from "../../support/files.js";
import { Tail } from "../output.js";
import { findProgram } from "../process/local-programs.js";
import { startMark } from "../process-table.js";
import { killTreeNow } from "../process-tree.js";

export class DockerCommandMissing extends ProviderUnavailable {}

export interface DockerCommandOptions {
  /** Added to this process's environment; `undefined` removes a variable. */
  env?: Record<string, string | undefined> | undefined;
  signal?: AbortSignal | undefined;
  /** Gets each line of both streams as it comes. */
  onLine?: ((line: string) => void) | undefined;
}

export interface DockerCommandResult {
  exitCode: number | undefined;
  /** The last MiB of each stream. */
  stdout: string;
  stderr: string;
}

/** Where to put files for a `docker` that is a snap, which has a /tmp of its own. Undefined for any other. */
export function snapFolder(): string | undefined {
  const program = findProgram("docker", process.env.PATH ?? "");
  // Each of a snap's commands is a link to the launcher.
  if (!program || basename(realpathSync(program)) !== "snap") return undefined;
  const folder = join(homedir(), "snap", "docker", "common");
  makeFolder(folder);
  return folder;
}

/** Runs the `docker` command to its end. Throws only when there is no such command, or on abort. */
export async function runDocker(
  args: string[],
  { env, signal, onLine }: DockerCommandOptions = {},
): Promise<DockerCommandResult> {
  const { execa } = await import("execa");
  signal?.throwIfAborted();
  const docker = execa("docker", args, {
    env: { DOCKER_CLI_HINTS: "false", ...env },
    stdin: "ignore",
    buffer: false,
    reject: false,
  });
  const leader = docker.pid ? { pid: docker.pid, started: startMark(docker.pid) } : undefined;
  // A signal to the command alone can leave its buildx plugin building, and holding our pipes.
  const cancel = (): void => void (leader && killTreeNow(leader));
  signal?.addEventListener("abort", cancel);
  const [stdout, stderr] = [new Tail(), new Tail()];
  docker.stdout?.on("data", stdout.add);
  docker.stderr?.on("data", stderr.add);
  for (const input of [docker.stdout, docker.stderr]) {
    if (onLine && input) createInterface({ input }).on("line", onLine);
  }
  const result = await docker;
  signal?.removeEventListener("abort", cancel);
  signal?.throwIfAborted();
  // Windows looks the command up through its shell, which reports the absence in words.
  if (codeOf(result) === "ENOENT" || (result.failed && /^'docker' is not recognized/.test(String(stderr)))) {
    throw new DockerCommandMissing("The `docker` command is not installed.", {
      fix: "Install Docker, or put `docker` on the PATH.",
    });
  }
  return { exitCode: result.exitCode, stdout: String(stdout), stderr: String(stderr) };
}
