import { listOf, tableAt } from "../../support/json.js";
import { someOf } from "../../support/text.js";
import { readArguments } from "./arguments.js";
import { findUpwards, lineWith, readDocument } from "./documents.js";
import type { Ledger } from "./ledger.js";
import { isExact, parseRequirement } from "./python-requirements.js";
import type { Step } from "./steps.js";
import { isCommit } from "./versions.js";

const CONDA_VALUED = "-n --name -p --prefix -c --channel -f --file -r --root-prefix --solver";

const hasCondaVersion = (spec: string): boolean => /^[^<>~!*]+=\d[^<>,|]*$/.test(spec) || spec.includes("://");

function requireVersions(
  ledger: Ledger,
  step: Step,
  names: string[],
  isPinned: (name: string) => boolean,
  form: string,
): void {
  const loose = names.filter((name) => !isPinned(name) && !name.includes("$"));
  for (const name of names.filter(isPinned)) ledger.pin(name);
  if (loose[0])
    ledger.fault({
      code: "pinning.install",
      at: step.placeOf(loose[0]),
      message: `no exact version for ${someOf(loose)}`,
      fix: `Write each as \`${form}\`.`,
    });
}

async function conda(ledger: Ledger, step: Step): Promise<void> {
  const { operands, values } = readArguments(step.args, CONDA_VALUED);
  const [verb = "", ...specs] = operands[0] === "env" ? operands.slice(1) : operands;
  if (!/^(?:install|create|update)$/.test(verb)) return;
  requireVersions(ledger, step, specs, hasCondaVersion, "name=1.2.3");
  for (const file of values("-f", "--file").flatMap((path) => step.find(path) ?? [])) {
    const listed = /\.ya?ml$/.test(file.name)
      ? listOf((await readDocument(file, "YAML")).dependencies)
      : (file.read() ?? "").split("\n").filter((line) => /^\w/.test(line));
    const loose = listed.flatMap((entry) => {
      if (typeof entry === "string") return hasCondaVersion(entry.trim()) || entry === "pip" ? [] : entry;
      return listOf(tableAt(entry).pip)
        .map(String)
        .filter((line) => !line.startsWith("-") && !isExact(parseRequirement(line)));
    });
    const at = file.placeOf(lineWith(file, loose[0] ?? ""));
    if (loose.length > 0)
      ledger.fault({
        code: "pinning.install",
        at,
        message: `no exact version for ${someOf(loose)}`,
        fix: "Write each as `name=1.2.3`.",
      });
    else ledger.pin(file.name);
  }
}

function requireLock(ledger: Ledger, step: Step, project: string, lock: string, hasDependencies: RegExp): void {
  if (!hasDependencies.test(findUpwards(step, ".", project)?.read() ?? "")) return;
  const file = findUpwards(step, ".", lock);
  if (file) ledger.pin(file.name);
  else
    ledger.fault({
      code: "pinning.no_lockfile",
      at: step.placeOf(),
      message: `${step.program} runs without ${lock}`,
      fix: `Copy ${lock} into the image before this step.`,
    });
}

/** Judges what conda, Go, Cargo, RubyGems and Bundler install. */
export async function judgeOtherInstall(ledger: Ledger, step: Step): Promise<void> {
  const { program } = step;
  if (/^(?:conda|mamba|micromamba)$/.test(program)) return conda(ledger, step);
  const { operands, has, values } = readArguments(
    step.args,
    "-v --version --root --path --git --rev --tag --features --target -j",
  );
  const [verb, ...names] = operands;
  const isVersioned = (name: string): boolean => /[@:]=?v?\d+\.\d+/.test(name) || isCommit(name.split("@")[1] ?? "");
  if (program === "go" && (verb === "install" || verb === "get")) {
    const remote = names.filter((name) => name.includes("@") || (verb === "get" && !name.startsWith(".")));
    requireVersions(ledger, step, remote, isVersioned, "path@v1.2.3");
  } else if ((program === "cargo" || program === "gem") && verb === "install" && !has("--path", "--rev", "--tag")) {
    const flagged = values("-v", "--version").some((version) => /^=?\d/.test(version));
    const wanted = names.length > 0 ? names : values("--git");
    requireVersions(
      ledger,
      step,
      wanted,
      (name) => flagged || isVersioned(name),
      `name${program === "gem" ? ":" : "@"}1.2.3`,
    );
  } else if (program === "cargo" && verb === "build") {
    requireLock(ledger, step, "Cargo.toml", "Cargo.lock", /^\[dependencies\]\s*[\w-]+\s*=/m);
  } else if (program === "bundle" && (verb ?? "install") === "install") {
    requireLock(ledger, step, "Gemfile", "Gemfile.lock", /^\s*gem\s/m);
  }
}
