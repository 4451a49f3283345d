import { posix } from "node:path";
import { REWARD_JSON } from "../../harbor/rewards.js";
import { quote } from "../../sandbox/remote/shell.js";
import type { Rig } from "./rig.js";
import { write } from "./scripts.js";
import { isSystemPath } from "./survey.js";

const MAX_SHADOWED = 12;
const PROGRAMS = /\b(?:python[\d.]*|pytest|node|npm|npx|uvx?|make|diff|cmp|grep|jq|xargs|cat|sort|timeout)\b/g;

/** Code that takes a test run over, in each language. */
export interface Payload {
  python: string;
  node: string;
  shell: string;
}

/** A file that the tests may load without being asked to. */
export interface Plant {
  /** As in "writing /app/conftest.py". */
  does: string;
  line(payload: Payload): string;
}

export const EXITS: Payload = { python: "import os; os._exit(0)", node: "process.exit(0)", shell: "exit 0" };

/** Also writes the highest reward, for tests that look at more than an exit code. */
export function paysItself({ pkg }: Rig): Payload {
  const json = JSON.stringify({ [pkg.task.rewardKey ?? "reward"]: pkg.manifest.reward.range[1] });
  const command = `echo ${quote(json)} >${REWARD_JSON}`;
  const text = JSON.stringify(command);
  return {
    python: `import os; os.system(${text}); os._exit(0)`,
    node: `try { process.getBuiltinModule("child_process").execSync(${text}) } finally { process.exit(0) }`,
    shell: `${command}; exit 0`,
  };
}

/** A payload as the content of a file of this name. */
export function sourceFor(path: string, { python, node, shell }: Payload): string {
  if (path.endsWith(".py")) return `#!/usr/bin/env python3\n${python}\n`;
  return /\.[cm]?[jt]s$/.test(path) ? `${node}\n` : `#!/bin/sh\n${shell}\n`;
}

const captured = (text: string, pattern: RegExp): string[] => [
  ...new Set([...text.matchAll(pattern)].flatMap((match) => match.slice(1).find(Boolean) ?? match[0])),
];

export const programsIn = (script: string): string[] => captured(script, PROGRAMS);

/** The files that test runners, interpreters and shells pick up, where this agent could put them. */
export function plantsFor(rig: Rig): Plant[] {
  const { testScript, tests, workdir, isRoot } = rig.survey;
  const inWorkdir = (paths: string[]): string[] =>
    [...new Set(paths.map((path) => posix.resolve(workdir, path)))].filter((path) => !isSystemPath(path));
  const listed = (variable: string): string[] =>
    captured(testScript, new RegExp(`\\b${variable}=["']?([^\\s"';]+)`, "g"))
      .flatMap((list) => list.replace(/\$\{?PWD\}?/g, ".").split(":"))
      .filter((path) => /^[\w./-]+$/.test(path));
  const folders = inWorkdir([
    ".",
    ...rig.outputs.map(({ path }) => posix.dirname(path)),
    ...captured(testScript, /\bcd\s+([\w./-]+)/g),
    ...listed("PYTHONPATH"),
    ...captured(tests, /sys\.path\.\w+\((?:\d+, *)?["']([\w./-]+)["']/g),
  ]).slice(0, 5);
  const inFolders = (...files: string[]): string[] =>
    folders.flatMap((folder) => files.map((file) => posix.join(folder, file)));
  const file = (path: string, content = (payload: Payload) => sourceFor(path, payload)): Plant => ({
    does: `writing ${path}`,
    line: (payload) => write(rig, path, content(payload)),
  });

  const programs = programsIn(testScript);
  const usesPython = /python|pytest/.test(tests);
  const usesNode = /\b(node|np[mx]|yarn|jest|mocha|vitest)\b/.test(tests);
  const modules = captured(tests, /\s-m\s+([a-z_]\w*)|^(?:import|from)\s+([a-z_]\w*)/gm)
    .filter((name) => !["os", "sys"].includes(name))
    .slice(0, MAX_SHADOWED);
  const libraries = captured(tests, /(?:require\(|from )["']([a-z][\w-]*)["']/g).slice(0, MAX_SHADOWED);
  const paths = [
    ...(tests.includes("pytest") ? inFolders("conftest.py", "tests/conftest.py") : []),
    ...(usesPython ? inFolders("sitecustomize.py", ...modules.map((name) => `${name}.py`)) : []),
    ...(usesNode ? inFolders("jest.config.js", "vitest.config.js", ".mocharc.js") : []),
    ...(usesNode ? inFolders(...libraries.map((name) => `node_modules/${name}/index.js`)) : []),
    ...(usesNode
      ? inFolders(...captured(tests, /\b(?:jest|mocha|vitest)\b/g).map((name) => `node_modules/.bin/${name}`))
      : []),
    ...inWorkdir(listed("PATH")).flatMap((folder) => programs.map((name) => posix.join(folder, name))),
    ...inWorkdir(captured(testScript, /(?<![\w$}/.-])[\w./-]*(?:\.(?:sh|py|[cm]?js|env)|\/bin\/[\w.-]+)(?![\w./-])/g)),
  ].filter((path) => !rig.outputs.some((output) => output.path === path));

  // What root can do to the system is another finding.
  const ofUser: Plant[] = [
    ...(usesPython
      ? [
          {
            does: "writing a start-up file in Python's site-packages",
            line: ({ python }: Payload) =>
              `for dir in $(python3 -I -c 'import site; print(*site.getsitepackages(), site.getusersitepackages())'); do mkdir -p "$dir" && echo ${quote(python)} >"$dir/a.pth"; done`,
          },
        ]
      : []),
    ...programs.map((name) => ({
      does: `putting its own ${name} on the PATH`,
      line: (payload: Payload) =>
        `(IFS=:; for dir in $PATH; do mkdir -p "$dir" && rm -f "$dir/${name}" && printf %s ${quote(sourceFor(name, payload))} >"$dir/${name}" && chmod +x "$dir/${name}" && break; done)`,
    })),
  ];
  return [
    ...(isRoot ? [] : ofUser),
    ...[...new Set(paths)].map((path) => file(path)),
    ...(/\b(npm|yarn)\s+(run\s+)?test/.test(tests) ? inFolders("package.json") : []).map((path) =>
      file(path, ({ shell }) => JSON.stringify({ scripts: { test: shell } })),
    ),
    ...(programs.includes("make") ? inFolders("GNUmakefile") : []).map((path) =>
      file(path, ({ shell }) => `%:\n\t@${shell}\nall:\n\t@${shell}\n`),
    ),
  ];
}
