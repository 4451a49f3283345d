import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { stringify } from "yaml";

let bundledServer: string | undefined;

/** server.cjs with `ws` inside it, so that a case's image installs nothing. */
function serverSource() {
  const entry = fileURLToPath(new URL("server.cjs", import.meta.url));
  bundledServer ??= buildSync({
    entryPoints: [entry],
    bundle: true,
    platform: "node",
    write: false,
    logLevel: "silent",
  }).outputFiles[0].text;
  return bundledServer;
}

export const SOUND_VALIDATION = {
  reward: { range: [0, 1], oracle_tolerance: 0, floor_margin: 0.5 },
  resources: { cpu: 1, memory_mb: 256, disk_mb: 64, episode_timeout_s: 60 },
  task_distribution: { generator_seed: 1 },
  capabilities: { verifier: { kind: "reward_channel" }, oracle: { form: "script", location: "validation/oracle.cjs" } },
  types: { tags: ["arithmetic"] },
  execution: {},
};

export const LABELS =
  'LABEL org.opencontainers.image.title="sums" org.opencontainers.image.version="1.0.0" org.opencontainers.image.description="Add two numbers"';

/** A Dockerfile for the server; `steps` go between `FROM` and the copy of the server. */
export const dockerfile = ({ from = "node:22-slim", steps = "", port = 8000 } = {}) => `FROM ${from}
${steps}
${LABELS}
EXPOSE ${port}
CMD ["node", "server.cjs"]
WORKDIR /app
COPY server.cjs environment.cjs ./
`;

export const planFile = (actions, reset = {}) =>
  JSON.stringify({ plan_schema_version: "1", reset: { episode_id: "probe", seed: 42, ...reset }, actions }, null, 2);

/** An oracle script. `choose` is the source of a function from an observation, and the whole result, to an action. */
export const oracleScript = (choose) => `#!/usr/bin/env node
const choose = ${choose};
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const result = JSON.parse(line);
  if (!result.done) console.log(JSON.stringify(choose(result.observation, result)));
});
`;

function merged(base, changes) {
  const isMapping = (value) => value?.constructor === Object;
  if (!isMapping(base) || !isMapping(changes)) return changes;
  const entries = Object.entries({ ...base, ...changes }).filter(([, value]) => value !== undefined);
  return Object.fromEntries(entries.map(([key, value]) => [key, key in changes ? merged(base[key], value) : value]));
}

/**
 * The files of a sound package, but for what is given.
 * - `environment`: the source of an object whose members replace those of `base` in server.cjs; `base` and `session`
 *   are in scope. `setup` is code to run once, before it.
 * - `validation` and `manifest` are merged into the block and into the whole file; `undefined` removes a key.
 * - `files` are added last; `undefined` removes one.
 */
export function servedPackage({
  environment = "{}",
  setup = "",
  validation = {},
  manifest = {},
  actions,
  oracle,
  port = 8000,
  files = {},
} = {}) {
  const document = {
    spec_version: 1,
    name: "sums",
    version: "1.0.0",
    port,
    validation: merged(SOUND_VALIDATION, validation),
  };
  return {
    "openenv.yaml": stringify(merged(document, manifest)),
    Dockerfile: dockerfile({ port }),
    "README.md": `---\ntitle: Sums\nsdk: docker\napp_port: ${port}\n---\n`,
    "server.cjs": serverSource(),
    "environment.cjs": `${setup}\nmodule.exports = (base, session) => ({ port: ${port}, ...${environment} });\n`,
    "validation/runtime.json": planFile(actions ?? [{ answer: "1" }, { answer: "2" }, { answer: "3" }]),
    "validation/oracle.cjs": oracleScript(
      oracle ??
        "({ question }) => ({ answer: String(question.match(/\\d+/g).reduce((sum, term) => sum + Number(term), 0)) })",
    ),
    ...(!("validation/oracle.cjs" in files) && { "validation/options.yaml": "oracle: {many_episodes: true}\n" }),
    ...files,
  };
}
