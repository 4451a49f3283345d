import { posix } from "node:path";
import { readBytes, readText, UnreadableFile } from "../../package/files/read.js";
import type { Package } from "../../package/package.js";
import type { RunningCommand, SandboxFile } from "../../sandbox/provider.js";
import { PackageFault } from "../../support/faults.js";
import { type JsonObject, parseObject, showValue } from "../../support/json.js";
import { formatBytes, lastLines } from "../../support/text.js";

const MAX_SCRIPT_BYTES = 16 * 1024 * 1024;
const MAX_LINE_LENGTH = 1024 * 1024;
const MAX_OUTPUT_LENGTH = 32 * 1024 * 1024;
const MAX_STEPS = 10_000;
const EXIT_WAIT_MS = 2000;
const PROTOCOL =
  "Read one JSON line per result from stdin, and answer each with one line: the action, as a JSON object.";

/** The oracle's own fault, as opposed to the server's. */
class OracleFault extends PackageFault {}

export function missingOracle({ placeOf }: Package, location: string): UnreadableFile {
  return new UnreadableFile({
    at: placeOf("capabilities.oracle.location"),
    message: `there is no oracle at ${location}`,
    fix: "Add the file, or correct the path, which is relative to the package.",
  });
}

/** The script as a container can run it, however it was saved. */
export function oracleFile(pkg: Package, location: string): SandboxFile {
  const { root } = pkg;
  const bytes = readBytes(root, location, MAX_SCRIPT_BYTES);
  if (!bytes) throw missingOracle(pkg, location);
  const text = readText(root, location, MAX_SCRIPT_BYTES)?.text ?? "";
  if (text.startsWith("#!")) return { path: `/openenv/oracle/${posix.basename(location)}`, content: text, mode: 0o755 };
  throw new UnreadableFile({
    at: { file: location, line: 1 },
    message: "the oracle has no #! line to run it by",
    fix: "Start it with a program of the image, such as #!/usr/bin/env node or #!/usr/bin/env python3.",
  });
}

async function* linesOf(output: AsyncIterable<string>): AsyncGenerator<string> {
  let pending = "";
  for await (const chunk of output) {
    const lines = (pending + chunk).split("\n");
    pending = lines.pop() ?? "";
    yield* lines.filter((line) => line.trim());
    if (pending.length > MAX_LINE_LENGTH) break;
  }
  if (pending.trim()) yield pending;
}

async function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const expired = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), ms).unref();
  });
  try {
    return await Promise.race([work, expired]);
  } finally {
    clearTimeout(timer);
  }
}

/** Talks to a running script for one episode. Throws `OracleFault` when it breaks the protocol. */
export function playerOf(
  script: RunningCommand,
  file: string,
  timeoutMs: number,
): (result: JsonObject, step: number) => Promise<JsonObject> {
  let log = "";
  script.stderr.setEncoding("utf8").on("data", (chunk: string) => {
    log = (log + chunk).slice(-8192);
  });
  // A script that has exited is reported by the end of its output.
  script.stdin.on("error", () => {});
  const lines = linesOf(script.stdout.setEncoding("utf8"));
  const fault = (message: string, fix: string): OracleFault =>
    new OracleFault(`The oracle ${message}.`, { at: { file }, fix, log: lastLines(log, 20) });
  let deadline: number | undefined;
  let written = 0;

  return async ({ observation, reward = null, done }, step) => {
    if (step >= MAX_STEPS) throw fault(`had not finished after ${MAX_STEPS} steps`, "Let the episode reach `done`.");
    deadline ??= Date.now() + timeoutMs;
    script.stdin.write(`${JSON.stringify({ observation, reward, done })}\n`);
    const ended = { done: true, value: "" };
    const next = await within(
      deadline - Date.now(),
      lines.next().catch(() => ended),
    );
    if (!next) {
      const fix = `${PROTOCOL} Flush stdout after each, and do not wait for the end of stdin.`;
      throw fault(`gave no action for step ${step + 1} within the episode's ${timeoutMs / 1000} s`, fix);
    }
    if (next.done) {
      const code = await within(EXIT_WAIT_MS, script.exited);
      const fix =
        code === 126 || code === 127
          ? "Name a program that the image has in its #! line."
          : `${PROTOCOL} Go on until the episode is done.`;
      throw fault(
        `${typeof code === "number" ? `exited with code ${code}` : "fell silent"} before step ${step + 1}`,
        fix,
      );
    }
    if (next.value.length > MAX_LINE_LENGTH)
      throw fault(`wrote a line of over ${formatBytes(MAX_LINE_LENGTH)}`, PROTOCOL);
    written += next.value.length;
    if (written > MAX_OUTPUT_LENGTH)
      throw fault(`wrote over ${formatBytes(MAX_OUTPUT_LENGTH)} of actions`, "Play a shorter episode.");
    const action = parseObject(next.value);
    if (action) return action;
    throw fault(`wrote ${showValue(next.value)}, which is no action`, `${PROTOCOL} Print anything else to stderr.`);
  };
}
