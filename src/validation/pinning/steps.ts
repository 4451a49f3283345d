import { posix } from "node:path";
import { bindMounts, builtStages, isRemote, placeOfWord, stageNamed } from "../../package/dockerfile/copy-sources.js";
import { type Dockerfile, flagOf, type Instruction, type Stage } from "../../package/dockerfile/dockerfile.js";
import { type ShellCommand, type Variables, walkShell } from "../../package/dockerfile/shell.js";
import type { Place } from "../../support/finding.js";
import { type BuildFile, inlineFile, type Lookup, StageFiles } from "./stage-files.js";

const MAX_SCRIPT_DEPTH = 4;
const MAX_STEPS = 20_000;
const WRAPPER = /^(?:sudo|env|exec|time|nice|xargs|timeout|retry|\w+=.*)$/s;

/** One program that the build runs. */
export interface Step {
  /** Without its folder, and without `python -m`. */
  program: string;
  args: string[];
  stage: Stage;
  instruction: Instruction;
  /** Its working folder. */
  folder: string;
  variables: ReadonlyMap<string, string>;
  /** The package's file at a path, as this step would name it. */
  find(path: string): BuildFile | undefined;
  /** Where a word of the command is written. */
  placeOf(word?: string): Place;
}

interface Shell {
  stage: Stage;
  instruction: Instruction;
  files: StageFiles;
  folder: string;
  variables: Variables;
}

type Locate = (line: number, word: string) => Place;

function unwrap(command: string[]): string[] {
  const start = command.findIndex(
    (word, index) => !WRAPPER.test(word) && !(index > 0 && /^(?:-|\d+[sm]?$)/.test(word)),
  );
  const words = start < 0 ? [] : command.slice(start);
  const isModule = /(?:^|\/)(?:python[\d.]*|\$\{?PYTHON\w*\}?)$/.test(words[0] ?? "") && words.includes("-m");
  return isModule ? words.slice(words.indexOf("-m") + 1) : words;
}

class Walk {
  readonly steps: Step[] = [];
  private budget = MAX_STEPS;

  runScript(shell: Shell, script: string, locate: Locate, depth = 0): void {
    if (depth > MAX_SCRIPT_DEPTH || this.budget <= 0) return;
    walkShell(script, {
      variables: shell.variables,
      exists: (path) => Boolean(shell.files.find(posix.resolve(shell.folder, path))),
      run: (command) => this.runCommand(shell, command, locate, depth),
    });
  }

  runCommand(shell: Shell, command: ShellCommand, locate: Locate, depth = 0): void {
    if (this.budget-- <= 0) return;
    const { files, folder, stage, instruction, variables } = shell;
    const find = (path: string): BuildFile | undefined => files.find(posix.resolve(folder, path));
    const [path = "", ...args] = unwrap(command.words);
    if (!path) return;
    const program = posix.basename(path);
    const placeOf = (word = program): Place => locate(command.line, word);
    this.steps.push({ program, args, stage, instruction, folder, variables, find, placeOf });
    if (program === "cd" || program === "pushd") shell.folder = posix.resolve(folder, args[0] ?? "/root");
    this.noteWrittenFile(shell, command, [program, ...args], locate);

    const inner = { ...shell, variables: new Map(variables) };
    const isShell = /^(?:(?:ba|da|a|z)?sh|source|\.|su)$/.test(program);
    const inline = isShell ? args.findIndex((arg) => /^-[a-z]*c$/.test(arg)) : -1;
    const script = find(isShell ? (args.find((arg) => !arg.startsWith("-")) ?? "") : path.includes("/") ? path : "");
    const { heredoc } = command;
    if (inline >= 0) this.runScript(inner, args[inline + 1] ?? "", (_, word) => placeOf(word), depth + 1);
    else if (isShell && heredoc) {
      this.runScript(inner, heredoc.text, (line, word) => locate(heredoc.line + line, word), depth + 1);
    } else if (script && (isShell || path.endsWith(".sh"))) {
      this.runScript(inner, script.read() ?? "", (line) => script.placeOf(line + 1), depth + 1);
    }
  }

  private noteWrittenFile(
    shell: Shell,
    { output, heredoc, line }: ShellCommand,
    words: string[],
    locate: Locate,
  ): void {
    const [program, ...args] = words;
    const absolute = (path: string): string => posix.resolve(shell.folder, path);
    const write = (path: string, text: string | undefined, placeOf: BuildFile["placeOf"]): void => {
      shell.files = shell.files.withFile(absolute(path), inlineFile(path, text, placeOf));
    };
    if (program === "cat" && output && heredoc)
      write(output, heredoc.text, (at = 1) => locate(heredoc.line + at - 1, ""));
    if (/^(?:uv export|poetry export|pdm export|pipenv requirements)\b/.test(words.join(" "))) {
      const target = output ?? /(?:-o|--output(?:-file)?)[= ](\S+)/.exec(args.join(" "))?.[1];
      if (target) write(target, undefined, () => locate(line, target));
    }
    const [source, destination, ...more] = args.filter((arg) => !arg.startsWith("-"));
    if ((program === "cp" || program === "mv") && source && destination && more.length === 0) {
      const file = shell.files.find(absolute(source));
      const targets = [destination, posix.join(destination, posix.basename(source))];
      if (file) for (const target of targets) shell.files = shell.files.withFile(absolute(target), file);
    }
  }
}

function lineOf(instruction: Instruction, line: number): Place {
  const excerpt = instruction.source.split("\n")[line - instruction.at.line]?.slice(0, 400) ?? "";
  return { file: instruction.at.file, line, column: 1, length: Math.max(excerpt.length, 1), excerpt };
}

function run(walk: Walk, shell: Shell): void {
  const { instruction } = shell;
  const { execForm, text, heredocs } = instruction;
  const [first] = heredocs;
  const byWord: Locate = (_, word) => placeOfWord(instruction, word);
  if (execForm) walk.runCommand(shell, { words: execForm, line: 0 }, byWord);
  else if (first && /^<<\S+$/.test(text)) {
    if (/^#!(?!.*sh\b)/.test(first.content)) return;
    walk.runScript(shell, first.content, (line) => lineOf(instruction, first.line + line));
  } else {
    const script = [text, ...heredocs.flatMap(({ content, name }) => [content, name])].join("\n");
    walk.runScript(shell, script, (line, word) =>
      first && line > 0 ? lineOf(instruction, first.line + line - 1) : byWord(line, word),
    );
  }
}

/** Every program that a build runs, in order, those in the package's own shell scripts included. */
export function buildSteps(dockerfile: Dockerfile, context: Lookup): Step[] {
  const walk = new Walk();
  const empty = new StageFiles();
  const ends = new Map<Stage | undefined, { files: StageFiles; folder: string }>();
  const originNamed = (from: string | undefined): Lookup =>
    from === undefined ? context : (ends.get(stageNamed(dockerfile, from))?.files.find ?? (() => undefined));

  for (const stage of builtStages(dockerfile)) {
    let { files, folder } = ends.get(stage.parent) ?? { files: empty, folder: "/" };
    for (const instruction of stage.instructions) {
      const { keyword, words, heredocs } = instruction;
      if (keyword === "WORKDIR") folder = posix.resolve(folder, words.join(" "));
      if (keyword === "COPY" || keyword === "ADD") {
        const destination = posix.resolve(folder, words.at(-1) ?? ".");
        for (const source of words.slice(0, -1).filter((word) => !isRemote(word))) {
          const target = instruction.flags.some(({ name }) => name === "parents")
            ? posix.join(destination, posix.dirname(source))
            : destination;
          files = files.withCopy(originNamed(flagOf(instruction, "from")), source, target);
        }
        for (const { name, content, line } of heredocs) {
          const file = inlineFile(posix.basename(destination), content, (at = 1) => lineOf(instruction, line + at - 1));
          files = files.withFile(destination, file).withFile(posix.join(destination, name), file);
        }
      }
      if (keyword !== "RUN") continue;
      const mounted = bindMounts(instruction).reduce(
        (sum, { from, source, target }) => sum.withCopy(originNamed(from), source, posix.resolve(folder, target)),
        files,
      );
      const shell = { stage, instruction, files: mounted, folder, variables: new Map(instruction.variables) };
      run(walk, shell);
      if (shell.files !== mounted) files = shell.files;
    }
    ends.set(stage, { files, folder });
  }
  return walk.steps;
}
