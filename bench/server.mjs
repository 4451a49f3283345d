// Our server beside a bare `ws` echo and the reference's, each in its own process, on loopback.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { build } from "esbuild";
import WebSocket from "ws";
import { untilHealthy } from "./health.mjs";
import {
  atLeast,
  atMost,
  inRepository,
  newFolder,
  printRow,
  reference,
  run,
  sideBySide,
  summarise,
} from "./measure.mjs";

const SESSIONS = 64;
const CROWD = 10_000;
const RESET = '{"type":"reset","data":{}}';
const FRAMES = {
  steps: JSON.stringify({ type: "step", data: { message: "hello" } }),
  tools: JSON.stringify({
    type: "step",
    data: { type: "call_tool", tool_name: "echo", arguments: { message: "hello" } },
  }),
};

/** One file, as a scaffold's image runs it. The floor is bundled too, or it would lose on loading alone. */
export async function bundled(name) {
  const outfile = join(newFolder(), `${name}.mjs`);
  const banner = {
    js:
      name === "bare"
        ? 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);'
        : "",
  };
  await build({
    entryPoints: [inRepository(`bench/subjects/${name}.mjs`)],
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    target: "node20",
    banner,
  });
  return [process.execPath, outfile];
}

async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export async function start([command, ...args], subject) {
  const port = await freePort();
  const began = performance.now();
  const child = spawn(command, args, { stdio: "ignore", env: { ...process.env, PORT: port, SUBJECT: subject } });
  const kill = () => child.kill("SIGKILL");
  process.on("exit", kill);
  await untilHealthy(port, 5);
  const stop = () => process.off("exit", kill) && kill() && once(child, "exit");
  return { port, pid: child.pid, startMs: performance.now() - began, stop };
}

async function openSession(port) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}/ws`, { perMessageDeflate: false });
  await once(socket, "open");
  socket.send(RESET);
  await once(socket, "message");
  return socket;
}

function requireEcho(reply) {
  if (!reply.includes("hello") || !reply.includes('"observation"')) throw new Error(`The step failed: ${reply}`);
}

/** Each session sends its next step when the last is answered. */
async function stepsPerSecond(port, frame) {
  const sockets = await Promise.all(Array.from({ length: SESSIONS }, () => openSession(port)));
  const began = performance.now();
  let [answered, isOver] = [0, false];
  const lastReplies = sockets.map(
    (socket) =>
      new Promise((resolve) => {
        socket.on("message", (reply) => (++answered && isOver ? resolve(reply) : socket.send(frame))).send(frame);
      }),
  );
  await sleep(2000);
  isOver = true;
  (await Promise.all(lastReplies)).forEach(requireEcho);
  const rate = (answered * 1000) / (performance.now() - began);
  await Promise.all(sockets.map((socket) => socket.close() ?? once(socket, "close")));
  return rate;
}

const mapServers = (servers, transform) =>
  Object.fromEntries(Object.entries(servers).map(([name, value]) => [name, value && transform(value)]));

async function throughput(commands, subject) {
  const servers = {};
  for (const [name, command] of Object.entries(commands)) servers[name] = command && (await start(command, subject));
  const figures = await sideBySide(
    7,
    mapServers(
      servers,
      ({ port }) =>
        () =>
          stepsPerSecond(port, FRAMES[subject]),
    ),
  );
  await Promise.all(Object.values(servers).map((server) => server?.stop()));
  return figures;
}

const onceStarted = (commands, rounds, read) =>
  sideBySide(
    rounds,
    mapServers(commands, (command) => async () => {
      const server = await start(command, "steps");
      return Promise.resolve(read(server)).finally(server.stop);
    }),
  );

async function idleMegabytes({ pid }) {
  await sleep(1000);
  return (Number((await run(["ps", "-o", "rss=", "-p", String(pid)])).stdout) * 1024) / 1e6;
}

/** Opens them all, then has all take their step at the same time. */
async function crowd(command) {
  const server = await start(command, "slow");
  const sockets = [];
  while (sockets.length < CROWD)
    sockets.push(...(await Promise.all(Array.from({ length: 250 }, () => openSession(server.port)))));
  const began = performance.now();
  const steps = await Promise.allSettled(
    sockets.map(async (socket) =>
      requireEcho(
        (await once(socket.send(FRAMES.steps) ?? socket, "message", { signal: AbortSignal.timeout(30_000) }))[0],
      ),
    ),
  );
  const seconds = (performance.now() - began) / 1000;
  for (const socket of sockets) socket.terminate();
  await server.stop();
  return { served: steps.filter(({ status }) => status === "fulfilled").length, seconds };
}

export default async function measure() {
  const commands = {
    ours: await bundled("ours"),
    floor: await bundled("bare"),
    reference: reference("python", inRepository("bench/subjects/reference.py")),
  };
  printRow(
    "Steps, 64 sessions",
    "/s",
    await throughput(commands, "steps"),
    atLeast(0.8, "floor"),
    atLeast(7, "reference"),
  );
  printRow(
    "Tool calls through `step`, 64 sessions",
    "/s",
    await throughput({ ...commands, floor: undefined }, "tools"),
    atLeast(100, "reference"),
  );
  printRow(
    "Server start to healthy",
    "ms",
    await onceStarted(commands, 7, ({ startMs }) => startMs),
    atMost(2, "floor"),
  );
  printRow("Idle server's memory", "MB", await onceStarted(commands, 2, idleMegabytes), atMost(1.3, "floor"));
  const { served, seconds } = await crowd(commands.ours);
  printRow(
    `Sessions that each take a 1 s step at once (all done in ${seconds.toFixed(1)} s)`,
    "sessions",
    { ours: summarise([served]) },
    atLeast(CROWD),
  );
}
