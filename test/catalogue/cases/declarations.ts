import { dockerfile, servedPackage } from "../served-package.js";

const options = { level: "static", skipBuild: true };
const broken = (fails) => (name, sees, changes) => ({
  name,
  fails,
  sees,
  options,
  files: () => servedPackage(changes),
});
const sound = (name, changes) => ({ name, options, files: () => servedPackage(changes) });
const budget = broken("static.resource_declaration");
const tasks = broken("static.task_distribution_pinning");
const unpinned = broken("static.dependency_pinning");

const distribution = (pins) => ({ validation: { task_distribution: { generator_seed: undefined, ...pins } } });
const building = (steps, files = {}) => ({ files: { Dockerfile: dockerfile({ steps }), ...files } });

export const cases = [
  budget("less memory than an engine accepts", /memory_mb is 2, less than/, {
    validation: { resources: { memory_mb: 2 } },
  }),
  budget("memory given in bytes", /more than an engine/, { validation: { resources: { memory_mb: 2 ** 30 } } }),
  budget(
    "another figure elsewhere in the manifest",
    /resources\.memory_gb gives 8192 MiB, but the declared memory_mb is 256/,
    {
      manifest: { resources: { vcpu: 1, memory_gb: 8 } },
    },
  ),
  budget("another figure in a Compose file", /compose\.yaml:4: services\.env\.cpus gives 4 cores/, {
    files: { "compose.yaml": "services:\n  env:\n    build: .\n    cpus: 4\n" },
  }),
  budget("a heap larger than the container", /needs 4096 MiB/, building("ENV NODE_OPTIONS=--max-old-space-size=4096")),
  budget("a GPU on a Space that has none", /cpu-basic hardware allows 0 GPUs/, {
    validation: { resources: { gpus: 1 } },
    files: { "README.md": "---\nsuggested_hardware: cpu-basic\n---\n" },
  }),

  broken("static.timeout_ceiling")("a time limit one second too long", /3601 s, above the policy's maximum of 3600 s/, {
    validation: { resources: { episode_timeout_s: 3601 } },
  }),

  tasks("a task API with nothing pinned", /pins nothing/, {
    validation: { task_distribution: undefined, capabilities: { task_api: true } },
  }),
  tasks("an empty task_distribution", /pins nothing/, distribution({})),
  tasks(
    "a data set at a branch",
    /"org\/gsm8k@main" is not fixed/,
    distribution({ dataset_version: "org/gsm8k@main" }),
  ),
  tasks(
    "a seed beside a model's alias",
    /"gpt-4o" is not fixed/,
    distribution({ generator_seed: 1, generator_model: "gpt-4o" }),
  ),

  unpinned("a floating base behind an argument", /Dockerfile:1: the image node:latest has neither/, {
    files: { Dockerfile: `ARG BASE=node:latest\n${dockerfile({ from: "${BASE}" })}` },
  }),
  unpinned(
    "a stub lockfile",
    /uv\.lock: does not match pyproject\.toml: it lacks fastapi/,
    building("COPY . .\nRUN uv sync --frozen", {
      "pyproject.toml": '[project]\nname = "sums"\ndependencies = ["fastapi"]\n',
      "uv.lock": 'version = 1\n\n[[package]]\nname = "sums"\nversion = "1.0.0"\nsource = { virtual = "." }\n',
    }),
  ),
  unpinned(
    "a lockfile that is copied only after the install",
    /npm runs without a lockfile, so each build can get other versions of ws@\^8/,
    building("COPY package.json .\nRUN npm install\nCOPY . .", {
      "package.json": '{"dependencies": {"ws": "^8"}}',
      "package-lock.json": '{"packages": {"node_modules/ws": {"version": "8.0.0"}}}',
    }),
  ),
  unpinned(
    "an unversioned download",
    /install\.sh names no version/,
    building("RUN curl -fsSL https://example.com/install.sh | sh"),
  ),

  sound("the same budget in other units", {
    manifest: { resources: { cpu: "1000m", memory: "0.25 GB", max_disk_gb: 1 } },
  }),
  sound("a time limit at the ceiling", { validation: { resources: { episode_timeout_s: 3600 } } }),
  sound("a seed of zero", distribution({ generator_seed: 0 })),
  sound(
    "a data set at a commit, made by a model",
    distribution({ dataset_version: "main-set@4f9c2ab", generator_model: "gpt-4o" }),
  ),
];
