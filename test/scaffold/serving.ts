import { onTestFinished, vi } from "vitest";
import { openenv } from "../support/cli.js";

export const PATIENCE = { timeout: 120_000, interval: 50 };

/** Follows a started server until the test ends. `url` is the first address that it prints. */
export async function follow(running, stop = () => running.kill("SIGINT")) {
  const seen = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) running[stream].on("data", (text) => (seen[stream] += text));
  let ended = false;
  running.then(() => (ended = true));
  onTestFinished(async () => {
    if (!ended) stop();
    await running;
  });
  const address = () => /http:\/\/[\d.]+:\d+/.exec(seen.stdout + seen.stderr)?.[0];
  await vi.waitUntil(() => ended || address(), PATIENCE);
  if (!address()) throw new Error(`The server did not start:\n${seen.stderr}`);
  return { running, seen, url: address() };
}

/** `openenv serve`, on a free port. */
export const serving = (args, options = {}) => follow(openenv(["serve", "--port", "0", ...args], options));

/** A port that is open before its server listens can leave a request hanging, so each one has a limit. */
export const textAt = async (url) =>
  (await fetch(url, { headers: { connection: "close" }, signal: AbortSignal.timeout(10_000) })).text();
