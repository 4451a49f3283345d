import { posix } from "node:path";
import type { Stage } from "../../package/dockerfile/dockerfile.js";
import type { Place } from "../../support/finding.js";
import { entryOf, listOf, tableAt } from "../../support/json.js";
import { someOf } from "../../support/text.js";
import { readArguments } from "./arguments.js";
import { findUpwards, lineWith, readDocument } from "./documents.js";
import type { Ledger } from "./ledger.js";
import { declaredRequirements, pythonLockDrift } from "./python-locks.js";
import { isExact, parseRequirement, type Requirement, requirementLines } from "./python-requirements.js";
import type { BuildFile } from "./stage-files.js";
import type { Step } from "./steps.js";

const VALUED = `-r --requirement --requirements -c --constraint --constraints -e --editable -i --index-url --index
  --extra-index-url --default-index -f --find-links -t --target --prefix --root --src -w --wheel-dir -d --dest -p --python
  --cache-dir --timeout --default-timeout --retries --resume-retries --trusted-host --proxy --cert --platform --abi --log
  --python-version --python-platform --implementation --only-binary --no-binary --progress-bar --upgrade-strategy
  --root-user-action -C --config-settings --use-feature --use-deprecated --extra --group --link-mode --index-strategy
  --exclude-newer --prerelease --resolution --torch-backend --override --project --directory --from --with --spec --package`;

const LOCKS: Record<string, { project: string; lock: string; commands: string[] }> = {
  uv: { project: "pyproject.toml", lock: "uv.lock", commands: ["sync", "export", "run"] },
  poetry: { project: "pyproject.toml", lock: "poetry.lock", commands: ["install", "sync", "export"] },
  pdm: { project: "pyproject.toml", lock: "pdm.lock", commands: ["install", "sync", "export"] },
  pipenv: { project: "Pipfile", lock: "Pipfile.lock", commands: ["install", "sync", "requirements"] },
};

/** A requirement, and the file that states it, if not the command itself. */
type Wanted = Requirement & { at: Place; file?: BuildFile };

/** Judges what pip, uv, Poetry, PDM, Pipenv and pipx install. */
export class PythonInstalls {
  /** The names that a stage has installed already, and that a looser requirement therefore leaves as they are. */
  private readonly installed = new Map<Stage, Set<string>>();

  constructor(private readonly ledger: Ledger) {}

  async judge(step: Step): Promise<void> {
    const tool = step.program.replace(/^pip[\d.]+$/, "pip");
    const { operands, has, values } = readArguments(step.args, VALUED);
    const command = [tool, ...operands].join(" ");
    const verbs =
      /^(?:pip (?:install|wheel|download)|uv pip (?:install|sync)|(?:uv|poetry|pdm) add|pipenv install(?= ))/.exec(
        command,
      );
    const runner = /^(?:uvx|uv tool (?:install|run)|pipx (?:install|run))(?= )/.exec(command);
    const rest = (prefix: string): string[] => operands.slice(prefix.split(" ").length - 1);
    if (verbs) return this.install(step, rest(verbs[0]), command.startsWith("uv pip sync"));
    if (runner) {
      const named = has("--from", "--spec") ? values("--from", "--spec") : rest(runner[0]).slice(0, 1);
      return this.install(
        step,
        named.map((name) => name.replace(/@(?=\d)/, "==")),
        false,
        true,
      );
    }
    const lock = entryOf(LOCKS, tool);
    if (lock?.commands.includes(operands[0] ?? "") && !has("--no-sync", "--no-project")) {
      await this.installProject(step, lock, values("--project", "--directory")[0] ?? ".", operands[0] === "run");
    } else if (
      /^(?:uv (?:lock|sync)|poetry|pdm|pipenv)\b/.test(command) &&
      (operands[0] === "update" || has("--upgrade"))
    ) {
      this.ledger.fault({
        code: "pinning.upgrade",
        at: step.placeOf(),
        message: `\`${command}\` moves past the lockfile`,
        fix: "Update the lockfile before the build.",
      });
    }
  }

  private installedIn(stage: Stage): Set<string> {
    const names = this.installed.get(stage) ?? new Set(stage.parent && this.installedIn(stage.parent));
    this.installed.set(stage, names);
    return names;
  }

  private async installProject(
    step: Step,
    names: (typeof LOCKS)[string],
    folder: string,
    optional: boolean,
  ): Promise<void> {
    const { program } = step;
    const projectFile = findUpwards(step, folder, names.project);
    const lockFile = findUpwards(step, folder, names.lock);
    if (!projectFile && !lockFile) {
      if (!optional) this.unseen(step, program, names.project);
      return;
    }
    const project = projectFile ? await readDocument(projectFile, "TOML") : {};
    if (readArguments(step.args, VALUED).has("--upgrade", "-U")) {
      this.ledger.fault({
        code: "pinning.upgrade",
        at: step.placeOf(),
        message: `${program} is told to upgrade past ${names.lock}`,
        fix: "Remove the flag.",
      });
    } else if (lockFile) {
      const drift = pythonLockDrift(
        project,
        await readDocument(lockFile, program === "pipenv" ? "JSON" : "TOML"),
        names.lock,
      );
      const fix = `Run \`${program} lock\` and keep the result.`;
      if (drift)
        this.ledger.fault({
          code: "pinning.stale_lockfile",
          at: lockFile.placeOf(),
          message: `does not match ${names.project}: ${drift}`,
          fix,
        });
      else this.ledger.pin(lockFile.name);
      for (const { name } of declaredRequirements(project)) this.installedIn(step.stage).add(name);
    } else if (!declaredRequirements(project).every(isExact)) {
      const fix = `Run \`${program} lock\`, and copy ${names.lock} into the image before this step.`;
      this.ledger.fault({
        code: "pinning.no_lockfile",
        at: step.placeOf(),
        message: `${program} runs without ${names.lock}, so each build can get other versions`,
        fix,
      });
    } else this.ledger.pin(projectFile?.name ?? names.project);
  }

  private unseen(step: Step, word: string, what: string): void {
    const message = `what this installs is unknown, since ${what} does not come from the package's files`;
    this.ledger.doubt(
      step.placeOf(word),
      message,
      "Keep the list in the package and copy it in, or name exact versions.",
    );
  }

  private async fromFile(step: Step, path: string, visited: Set<string>): Promise<Wanted[]> {
    if (path.endsWith("pyproject.toml")) return this.fromProject(step, posix.dirname(path));
    const file = step.find(path);
    if (!file) this.unseen(step, path, path);
    if (!file || visited.has(file.name)) return [];
    visited.add(file.name);
    if (/pylock[^/]*\.toml$/.test(path)) return [];
    const wanted: Wanted[] = [];
    for (const { text, line } of requirementLines(file.read() ?? "")) {
      const { values } = readArguments(text.startsWith("-") ? text.split(/\s+/) : [], VALUED);
      for (const inner of values("-r", "--requirement", "-c", "--constraint")) {
        const found = await this.fromFile(step, posix.resolve(step.folder, posix.dirname(path), inner), visited);
        wanted.push(...(values("-c", "--constraint").length > 0 ? found.filter(isExact) : found));
      }
      for (const target of text.startsWith("-") ? values("-e", "--editable") : [text]) {
        wanted.push(...(await this.fromTarget(step, target, () => file.placeOf(line), file)));
      }
    }
    return wanted;
  }

  private async fromTarget(step: Step, target: string, place: () => Place, file?: BuildFile): Promise<Wanted[]> {
    const [, path = "", extras = ""] = /^([^[]*)(?:\[(.*)\])?/.exec(target) ?? [];
    const isAddress = target.includes("://");
    if (!isAddress && /\.(?:whl|zip|tar\.gz)$|\/\*$/.test(path)) return [];
    if (!isAddress && /^\.|\//.test(path.split(";")[0] ?? ""))
      return this.fromProject(step, path.trim(), extras.split(/, */));
    const requirement = parseRequirement(target);
    if (requirement.text.includes("$") && !isExact(requirement)) {
      this.unseen(step, target, target);
      return [];
    }
    return [
      {
        ...requirement,
        file,
        get at() {
          return place();
        },
      },
    ];
  }

  private async fromProject(step: Step, folder: string, extras: string[] = []): Promise<Wanted[]> {
    if (readArguments(step.args, VALUED).has("--no-deps")) return [];
    const file = step.find(posix.join(folder, "pyproject.toml"));
    const project = file ? await readDocument(file, "TOML") : {};
    const stated = (source: BuildFile, requirements: Requirement[]): Wanted[] =>
      requirements.map((wanted) => ({
        ...wanted,
        file: source,
        at: source.placeOf(lineWith(source, `"${wanted.text}`)),
      }));
    const lists = [tableAt(project, "tool", "setuptools", "dynamic", "dependencies").file].flat().filter(Boolean);
    if (lists[0]) return this.fromFile(step, posix.join(folder, String(lists[0])), new Set());
    const isStatic = project.project && !listOf(tableAt(project, "project").dynamic).includes("dependencies");
    if (file && (isStatic || tableAt(project, "tool").poetry))
      return stated(file, declaredRequirements(project, extras));
    const setup = step.find(posix.join(folder, "setup.py"));
    const script = setup?.read() ?? "";
    const list = /install_requires\s*=\s*\[((?:"[^"]*"|'[^']*'|[^\]"'])*)\]/.exec(script)?.[1];
    if (setup && (list !== undefined || !script.includes("install_requires"))) {
      return stated(
        setup,
        [...(list ?? "").matchAll(/(["'])(.+?)\1/g)].map(([, , text = ""]) => parseRequirement(text)),
      );
    }
    this.unseen(step, folder, `the list of what ${folder} needs`);
    return [];
  }

  private async install(step: Step, targets: string[], areFiles: boolean, isolated = false): Promise<void> {
    const { has, values } = readArguments(step.args, VALUED);
    // Only files that are already in the image can be installed.
    if (has("--no-index")) return;
    const visited = new Set<string>();
    const wanted: Wanted[] = [];
    const lists = [...(areFiles ? targets : []), ...values("-r", "--requirement", "--requirements")];
    for (const path of lists) wanted.push(...(await this.fromFile(step, path, visited)));
    for (const target of [...(areFiles ? [] : targets), ...values("-e", "--editable")]) {
      wanted.push(...(await this.fromTarget(step, target, () => step.placeOf(target))));
    }
    const constraints = [
      ...values("-c", "--constraint", "--constraints"),
      step.variables.get("PIP_CONSTRAINT") || [],
    ].flat();
    for (const path of constraints) wanted.push(...(await this.fromFile(step, path, visited)).filter(isExact));

    const earlier = isolated ? new Set<string>() : this.installedIn(step.stage);
    const exact = new Set(wanted.filter(isExact).map(({ name }) => name));
    const isKept = (name: string): boolean =>
      name !== "" && (exact.has(name) || (earlier.has(name) && !has("-U", "--upgrade")));
    const loose = wanted.filter((requirement) => !isExact(requirement) && !isKept(requirement.name));
    for (const requirement of wanted.filter(isExact)) this.ledger.pin(requirement.file?.name ?? requirement.text);
    for (const { name } of wanted) earlier.add(name);
    for (const file of new Set(loose.map((requirement) => requirement.file))) {
      const group = loose.filter((requirement) => requirement.file === file);
      const fix = file
        ? `Install from a full list of exact versions: \`uv pip compile ${file.name} -o requirements.lock\` writes one.`
        : "Write each as `name==1.2.3`, or give a repository's commit.";
      const message = `${group.length === 1 ? "no exact version" : "no exact versions"} for ${someOf(group.map(({ text }) => text))}`;
      if (group[0]) this.ledger.fault({ code: "pinning.install", at: group[0].at, message, fix });
    }
  }
}
