import { once } from "node:events";
import { PassThrough, Writable } from "node:stream";
import type { Sandbox as Machine } from "novita-sandbox";
import type { RunningCommand } from "../provider.js";

const INPUT_CHUNK_BYTES = 512 * 1024;
const START_TIMEOUT_MS = 60_000;
const HEADERS = { Authorization: `Basic ${btoa("root:")}`, "Keepalive-Ping-Interval": "50" };

/** What is written once the command has gone is dropped. */
function inputOf({ commands }: Machine, pid: number): Writable {
  async function send(data: Buffer): Promise<void> {
    for (let start = 0; start < data.length; start += INPUT_CHUNK_BYTES) {
      await commands.sendStdin(pid, data.subarray(start, start + INPUT_CHUNK_BYTES));
    }
  }
  const ignore = (): void => {};
  return new Writable({
    write: (chunk, _, done) =>
      void send(chunk)
        .catch(ignore)
        .then(() => done()),
    final: (done) =>
      void commands
        .closeStdin(pid)
        .catch(ignore)
        .then(() => done()),
  });
}

async function pass(data: Uint8Array, to: Writable, signal: AbortSignal): Promise<void> {
  if (to.writable && !to.write(data)) await once(to, "drain", { signal });
}

/** Runs a script as root. */
export async function startShell(machine: Machine, script: string, stopped: AbortSignal): Promise<RunningCommand> {
  const tooSlow = new AbortController();
  const timer = setTimeout(() => tooSlow.abort(), START_TIMEOUT_MS);
  const signal = AbortSignal.any([stopped, tooSlow.signal]);
  // `commands.run` keeps all output in memory and decodes each piece alone, which breaks bytes and long characters.
  // biome-ignore lint/complexity/useLiteralKeys: the member is protected, and this form still checks its type
  const stream = machine.commands["rpc"].start(
    { process: { cmd: "/bin/sh", args: ["-c", script], cwd: "/" }, stdin: true },
    { headers: HEADERS, signal },
  );
  const events = stream[Symbol.asyncIterator]();
  const first = await events.next().finally(() => clearTimeout(timer));
  const opening = first.done ? undefined : first.value.event?.event;
  if (opening?.case !== "start") throw new Error("The command did not start.");

  const outputs = { stdout: new PassThrough(), stderr: new PassThrough() };
  async function relay(): Promise<number | null> {
    let exitCode: number | null = null;
    for (let next = await events.next(); !next.done; next = await events.next()) {
      const event = next.value.event?.event;
      if (event?.case === "end") exitCode = event.value.exitCode;
      const output = event?.case === "data" ? event.value.output : undefined;
      if (output?.case === "stdout" || output?.case === "stderr")
        await pass(output.value, outputs[output.case], signal);
    }
    return exitCode;
  }
  const exited = relay()
    .catch(() => null)
    .finally(() => {
      outputs.stdout.end();
      outputs.stderr.end();
    });
  return { stdin: inputOf(machine, opening.value.pid), ...outputs, exited };
}
