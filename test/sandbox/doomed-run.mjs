// Holds sandboxes of every kind, says so, and goes on creating more until it is killed.
import { openProvider, SandboxPool } from "../../dist/index.js";

const { spec, root } = JSON.parse(process.argv[2]);
const [docker, local] = await Promise.all([openProvider("docker"), openProvider("process")]);
const pool = new SandboxPool(docker, spec);
const files = [{ path: "/openenv/note", content: "" }];
const networks = [{ mode: "public" }, { mode: "no-network" }, { mode: "allowlist", allowedHosts: ["192.0.2.1"] }];

await Promise.all(networks.map((network) => pool.acquire({ spec: { ...spec, network, files } })));
const { sandbox } = await new SandboxPool(local, { ...spec, image: await local.build({ root }) }).acquire();
console.log(sandbox.url);
for (;;) await (await pool.acquire()).release();
