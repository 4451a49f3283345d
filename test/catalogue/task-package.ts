export const SOLVE = "#!/bin/bash\nsort -n /app/numbers.txt | uniq >/app/sorted.txt\n";

/** A verifier that pays 1 if the shell condition holds. */
export const verifier = (condition) =>
  `#!/bin/bash\nif ${condition}; then echo 1; else echo 0; fi >/logs/verifier/reward.txt\n`;

export const IS_SORTED = '[ "$(xargs </app/sorted.txt)" = "3 14 159 2653" ]';

/** The files of a sound Harbor task, but for what is given: `steps` end its Dockerfile, `toml` its [environment]. */
export function taskPackage({
  steps = "",
  toml = "",
  solve = SOLVE,
  test = verifier(IS_SORTED),
  contract,
  files,
} = {}) {
  return {
    "task.toml": `[task]\nname = "catalogue/sort"\nversion = "1.0.0"\n\n[environment]\ncpus = 1\nmemory_mb = 128\nstorage_mb = 64\n${toml}\n`,
    "instruction.md": "Write the numbers of /app/numbers.txt to /app/sorted.txt, in order and each once.\n",
    "environment/Dockerfile": `FROM node:22-slim
LABEL org.opencontainers.image.title="catalogue/sort" org.opencontainers.image.version="1.0.0" org.opencontainers.image.description="Sort numbers"
WORKDIR /app
COPY numbers.txt ./
${steps}
`,
    "environment/numbers.txt": "159\n14\n2653\n3\n14\n",
    "solution/solve.sh": solve,
    "tests/test.sh": test,
    "validation/openenv.json": contract && JSON.stringify(contract),
    ...files,
  };
}
