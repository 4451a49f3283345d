import { type ChildProcess, spawn } from "node:child_process";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { LocalCommand } from "../sandbox/process/local-command.js";
import { startMark } from "../sandbox/process-table.js";
import { killTree, killTreeNow, signalQuietly } from "../sandbox/process-tree.js";
import type { Address } from "./address.js";

const WINDOWS = process.platform === "win32";
/** How long a server has to finish its running steps and clean up. */
const GRACE_MS = 9000;

export interface ServerProcess extends AsyncDisposable {
  /** Resolves to how it ended, such as "exited with code 1". */
  readonly ended: Promise<string>;
  /** Resolves to true once it takes connections, or to false if it ends first. */
  listening(address: Address): Promise<boolean>;
}

function accepts({ reachableHost, port }: Address): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(port, reachableHost, () => {
      socket.destroy();
      resolve(true);
    }).on("error", () => resolve(false));
  });
}

/**
 * Ends a process group when we are killed outright, which closes this guard's input. Windows does that itself, for
 * the processes that we start directly.
 */
function guardGroup(group: number): ChildProcess {
  const script = `read -r _; kill -TERM -$0; n=${GRACE_MS / 1000}
while kill -0 -$0; do [ $((n -= 1)) -lt 0 ] && { kill -KILL -$0; exit; }; sleep 1; done`;
  const guard = spawn("/bin/sh", ["-c", script, String(group)], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  return guard.on("error", () => {});
}

/** Starts a server whose output goes to our standard error. Disposing of it ends all that it started. */
export function startServer({ file, args, shell, cwd, env }: LocalCommand): ServerProcess {
  const child = spawn(file, args, {
    shell,
    cwd,
    env: { ...process.env, ...env },
    stdio: ["ignore", 2, 2],
    detached: !WINDOWS,
  });
  const leader = child.pid === undefined ? undefined : { pid: child.pid, started: startMark(child.pid) };
  const guard = leader && !WINDOWS ? guardGroup(leader.pid) : undefined;
  let running = true;
  const ended = new Promise<string>((resolve) => {
    child.on("exit", (code, signal) => resolve(signal ? `was ended by ${signal}` : `exited with code ${code}`));
    child.on("error", (error) => resolve(`could not be started (${error.message})`));
  }).finally(() => {
    running = false;
  });
  const abandon = () => leader && killTreeNow(leader);
  process.on("exit", abandon);

  return {
    ended,
    async listening(address) {
      for (let wait = 20; running; wait = Math.min(wait * 1.2, 250)) {
        if (await accepts(address)) return true;
        await sleep(wait);
      }
      return false;
    },
    async [Symbol.asyncDispose]() {
      if (leader && running && !WINDOWS) {
        signalQuietly(-leader.pid, "SIGTERM");
        await Promise.race([ended, sleep(GRACE_MS, undefined, { ref: false })]);
      }
      // Windows gives the id of a process that has ended to another at once.
      if (leader && (running || !WINDOWS)) await killTree(leader);
      guard?.kill("SIGKILL");
      process.off("exit", abandon);
    },
  };
}
