// The loop that every command plays with, beside a bare `ws` client that sends the same frames to the same server.
import { once } from "node:events";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import WebSocket from "ws";
import { atLeast, inRepository, newFolder, printRow, sideBySide } from "./measure.mjs";
import { bundled, start } from "./server.mjs";

const EPISODES = 4000;
const SESSIONS = 8;
const ACTIONS = Array(3).fill({ message: "hello" });

/** The loop is not exported, so it is bundled from the source. */
async function loadPlay() {
  const outfile = join(newFolder(), "play.mjs");
  const contents = ["episode", "target/served", "target/servers"]
    .map((name) => `export * from "./${name}.ts";`)
    .join("");
  const js = 'import { createRequire as requireAt } from "node:module"; const require = requireAt(import.meta.url);';
  await build({
    stdin: { contents, resolveDir: inRepository("src/play") },
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    target: "node20",
    banner: { js },
  });
  return import(pathToFileURL(outfile).href);
}

async function perSecond(work) {
  const began = performance.now();
  const played = await work();
  if (played !== EPISODES) throw new Error(`${played} of ${EPISODES} episodes were played to their end.`);
  return (EPISODES * 1000) / (performance.now() - began);
}

async function bare(port) {
  let [next, played] = [0, 0];
  async function session() {
    const socket = new WebSocket(`ws://127.0.0.1:${port}/ws`, { perMessageDeflate: false });
    let answer;
    await once(
      socket.on("message", (reply) => answer(JSON.parse(reply))),
      "open",
    );
    const ask = (frame) =>
      new Promise((resolve) => {
        answer = resolve;
        socket.send(JSON.stringify(frame));
      });
    while (next < EPISODES) {
      let reply = await ask({ type: "reset", data: { seed: next++, episode_id: "bench" } });
      for (const data of ACTIONS) reply = await ask({ type: "step", data });
      played += Number(reply.type === "observation");
    }
    socket.close();
  }
  await Promise.all(Array.from({ length: SESSIONS }, session));
  return played;
}

export default async function measure() {
  const { playMany, replayOf, ServedTarget, serverAt } = await loadPlay();
  const server = await start(await bundled("ours"), "steps");
  const target = new ServedTarget(serverAt(`http://127.0.0.1:${server.port}`), { timeoutMs: 30_000 });
  target.share({ sessions: true, resets: true });
  async function ours() {
    const matches = Array.from({ length: EPISODES }, (_, seed) =>
      replayOf({ start: { seed, episode_id: "bench", options: {} }, actions: ACTIONS }),
    );
    let played = 0;
    for await (const { results } of playMany(target, matches, { concurrency: 3 * SESSIONS }))
      played += Number(results.length > ACTIONS.length);
    return played;
  }
  const rates = await sideBySide(7, { ours: () => perSecond(ours), floor: () => perSecond(() => bare(server.port)) });
  printRow(`Episodes of three steps, ${SESSIONS} sessions`, "/s", rates, atLeast(0.7, "floor"));
  await target[Symbol.asyncDispose]();
  await server.stop();
}
