import { posix } from "node:path";
import type { JsonObject } from "../../support/json.js";
import { entryOf } from "../../support/json.js";
import { someOf } from "../../support/text.js";
import { readArguments } from "./arguments.js";
import { findUpwards, readDocument } from "./documents.js";
import type { Ledger } from "./ledger.js";
import {
  bunLockDrift,
  declaredRanges,
  isExactArgument,
  isExactRange,
  npmLockDrift,
  pnpmLockDrift,
  yarnLockDrift,
} from "./node-locks.js";
import type { BuildFile } from "./stage-files.js";
import type { Step } from "./steps.js";

const VALUED = `--prefix -C --dir --cwd --omit --include --only --registry --cache --cache-folder --loglevel --workspace
  --filter -F --package --network-timeout --store-dir --userconfig --location --fetch-timeout --fetch-retries --reporter`;

type Drift = (project: JsonObject, lock: BuildFile) => Promise<string | undefined>;

const npmDrift: Drift = async (project, lock) => npmLockDrift(project, await readDocument(lock, "JSON"));

const LOCKS: Record<string, Record<string, Drift>> = {
  npm: { "npm-shrinkwrap.json": npmDrift, "package-lock.json": npmDrift },
  pnpm: { "pnpm-lock.yaml": async (project, lock) => pnpmLockDrift(project, await readDocument(lock, "YAML")) },
  yarn: { "yarn.lock": async (project, lock) => yarnLockDrift(project, lock.read() ?? "") },
  bun: {
    "bun.lock": async (project, lock) => bunLockDrift(project, lock.read() ?? ""),
    // A binary format: that it is there is all that can be seen.
    "bun.lockb": async () => undefined,
  },
};

/** Judges what npm, pnpm, Yarn, Bun, npx and Corepack install. */
export class NodeInstalls {
  private hasInstalled = false;

  constructor(private readonly ledger: Ledger) {}

  async judge(step: Step): Promise<void> {
    const { program } = step;
    const { operands, has, values } = readArguments(step.args, program === "npx" ? `${VALUED} -p` : VALUED);
    const [verb = "", ...names] = operands[0] === "global" ? operands.slice(1) : operands;
    if (program === "corepack" && /^(?:prepare|install|use)$/.test(verb)) return this.installNamed(step, names);
    if (program === "npx" || program === "bunx") {
      const wanted = has("-p", "--package") ? values("-p", "--package") : operands.slice(0, 1);
      // A bare name is taken from what was installed before, if it is there.
      const isLocal = (name: string): boolean => (this.hasInstalled || has("--no", "--no-install")) && !/.@/.test(name);
      return this.installNamed(
        step,
        wanted.filter((name) => !isLocal(name)),
      );
    }
    const locks = entryOf(LOCKS, program);
    if (!locks || has("--version", "-v", "--help")) return;
    if (verb === "dlx") return this.installNamed(step, names.slice(0, 1));
    if (/^(?:update|upgrade|up)$/.test(verb)) {
      return this.ledger.fault({
        code: "pinning.upgrade",
        at: step.placeOf(),
        message: `\`${program} ${verb}\` takes the newest versions`,
        fix: "Update before the build.",
      });
    }
    if (!/^(?:ci|clean-install|i|install|add)$/.test(verb) && !(program === "yarn" && verb === "")) return;
    this.hasInstalled = true;
    if (names.length > 0) return this.installNamed(step, names);
    const usable = has("--no-package-lock", "--no-lockfile") || step.args.includes("--package-lock=false") ? {} : locks;
    await this.installProject(step, values("--prefix", "-C", "--dir", "--cwd")[0] ?? ".", usable);
  }

  private installNamed(step: Step, names: string[]): void {
    const loose = names.filter((name) => !isExactArgument(name));
    for (const name of names.filter(isExactArgument)) this.ledger.pin(name);
    if (loose.length === 0) return;
    const [at, message] = [step.placeOf(loose[0]), `no exact version for ${someOf(loose)}`];
    const fix = "Write each as `name@1.2.3`, or add it to package.json and its lockfile.";
    if (loose.every((name) => name.includes("$"))) this.ledger.doubt(at, message, fix);
    else this.ledger.fault({ code: "pinning.install", at, message, fix });
  }

  private async installProject(step: Step, folder: string, locks: Record<string, Drift>): Promise<void> {
    const { program } = step;
    const projectFile = findUpwards(step, folder, "package.json");
    if (!projectFile) {
      const message = "what this installs is unknown, since package.json does not come from the package's files";
      return this.ledger.doubt(
        step.placeOf(),
        message,
        "Keep package.json and its lockfile in the package, and copy them in.",
      );
    }
    const project = await readDocument(projectFile, "JSON");
    for (const [name, driftOf] of Object.entries(locks)) {
      const lock = findUpwards(step, folder, name);
      if (!lock) continue;
      // A workspace's lockfile is that of the project beside it.
      const beside = step.find(posix.join(folder, name))
        ? undefined
        : findUpwards(step, posix.join(folder, ".."), "package.json");
      const drift = await driftOf(beside ? await readDocument(beside, "JSON") : project, lock);
      if (!drift) return this.ledger.pin(lock.name);
      const fix = `Run \`${program} install\` and keep the lockfile that it writes.`;
      return this.ledger.fault({
        code: "pinning.stale_lockfile",
        at: lock.placeOf(),
        message: `does not match package.json: ${drift}`,
        fix,
      });
    }
    const declared = [...declaredRanges(project)];
    const loose = declared.filter(([, range]) => !isExactRange(range)).map((pair) => pair.join("@"));
    const fix = `Run \`${program} install\`, and copy the lockfile into the image before this step.`;
    if (loose.length > 0) {
      return this.ledger.fault({
        code: "pinning.no_lockfile",
        at: step.placeOf(),
        message: `${program} runs without a lockfile, so each build can get other versions of ${someOf(loose)}`,
        fix,
      });
    }
    if (declared.length === 0) return;
    this.ledger.pin(projectFile.name);
    this.ledger.note({
      code: "pinning.indirect",
      at: step.placeOf(),
      message: "without a lockfile, what the exact versions depend on can still move",
      fix,
    });
  }
}
