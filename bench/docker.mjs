// A whole validation and the pool, beside bare calls to the engine.
import { delimiter, join } from "node:path";
import Docker from "dockerode";
import { openProvider, SandboxPool } from "../dist/index.js";
import { untilHealthy } from "./health.mjs";
import {
  atLeast,
  atMost,
  inRepository,
  newFolder,
  ours,
  printRow,
  reference,
  run,
  scaffold,
  sideBySide,
  timeOf,
} from "./measure.mjs";

const POOL_SANDBOXES = 24;
const AT_ONCE = 4;

const engine = new Docker();

/** One container's start, health check and removal, with no confinement. */
async function bareContainer(image) {
  const HostConfig = { PortBindings: { "8000/tcp": [{ HostIp: "127.0.0.1", HostPort: "" }] } };
  const container = await engine.createContainer({ Image: image, ExposedPorts: { "8000/tcp": {} }, HostConfig });
  try {
    await container.start();
    await untilHealthy((await container.inspect()).NetworkSettings.Ports["8000/tcp"][0].HostPort, 15);
  } finally {
    await container.remove({ force: true });
  }
}

async function millisecondsOf(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

async function perSecond(makeOne) {
  const inTurn = async () => {
    for (let made = 0; made < POOL_SANDBOXES / AT_ONCE; made++) await makeOne();
  };
  return (POOL_SANDBOXES * 1000) / (await millisecondsOf(() => Promise.all(Array.from({ length: AT_ONCE }, inTurn))));
}

export default async function measure() {
  const folder = await scaffold();
  const { results } = JSON.parse((await run(ours("validate", folder, "--strict", "--json"))).stdout);
  // Each later build removes the one before it, unless that has a tag of its own.
  const { image_ref } = results.find(({ check_id }) => check_id === "runtime.startup").measured;
  const image = "openenv-bench:latest";
  await engine.getImage(image_ref).tag({ repo: "openenv-bench" });

  const env = {
    DOCKER_BUILDKIT: "1",
    PATH: inRepository("test/support/reference-path") + delimiter + process.env.PATH,
  };
  const whole = await sideBySide(3, {
    ours: timeOf(ours("validate", folder, "--strict")),
    floor: () => millisecondsOf(() => bareContainer(image)),
    reference: timeOf(reference("openenv", "validate", folder), { env }),
  });
  printRow(
    `The ${results.length} checks that apply to the TypeScript template, image cached`,
    "ms",
    whole,
    atMost(10, "floor"),
    atMost(1, "reference"),
  );

  if (process.env.BENCH_RELEASE) {
    const release = (...args) => [process.execPath, join(process.env.BENCH_RELEASE, "bin/openenv.js"), ...args];
    const parent = newFolder();
    await run(release("init", "bench-env", "--no-install", "-o", parent));
    const times = await sideBySide(3, {
      ours: timeOf(ours("validate", folder, "--strict")),
      floor: timeOf(release("validate", join(parent, "bench-env"), "--strict")),
    });
    printRow("The same, beside an earlier release on its own template", "ms", times, atMost(1, "floor"));
  }

  const spec = {
    image,
    profile: "served",
    port: 8000,
    resources: { cpu: 1, memoryMb: 256, diskMb: 128 },
    network: { mode: "public" },
  };
  const pool = new SandboxPool(await openProvider("docker"), spec);
  try {
    const rates = await sideBySide(3, {
      ours: () => perSecond(async () => (await pool.acquire()).release()),
      floor: () => perSecond(() => bareContainer(image)),
    });
    printRow("Docker sandboxes from the pool, healthy and removed", "/s", rates, atLeast(0.9, "floor"));
  } finally {
    await pool.close();
    await engine.getImage(image).remove();
  }
}
