// What can be said of a command without running it, so it holds for those that cannot run in a test too.
import { existsSync } from "node:fs";
import { join } from "node:path";
import semver from "semver";
import { expect, it } from "vitest";
import { createProgram } from "../../src/commands/program.js";
import { REPOSITORY } from "../support/cli.js";
import { blocksOf, FENCED, linesOf, PAGES, textOf } from "./blocks.js";

const { scripts, peerDependencies } = JSON.parse(textOf("package.json"));
const shell = PAGES.flatMap(blocksOf)
  .filter(({ language }) => language === "sh")
  .flatMap(({ code }) => linesOf(code))
  .join("\n");

function found(text, pattern) {
  const matches = [...text.matchAll(pattern)];
  if (matches.length === 0) throw new Error(`The manual holds nothing like ${pattern}.`);
  return [...new Set(matches.map(([, part]) => part))];
}

/** Why the command line's own definition refuses these words, if it does. Nothing is carried out. */
function objectionTo(line) {
  const disarmed = (command) => {
    command.commands.forEach(disarmed);
    return command.commands.length > 0 ? silent(command) : silent(command).action(() => {});
  };
  const silent = (command) => command.configureOutput({ writeOut() {}, writeErr() {} });
  const words = line.match(/"[^"]*"|'[^']*'|\S+/g).map((word) => word.replace(/^(["'])(.*)\1$/, "$2"));
  try {
    disarmed(createProgram({})).parse(words, { from: "user" });
    return undefined;
  } catch (error) {
    return error;
  }
}

it.each(found(shell, /^(?:\w+=\S+ )*openenv (.+?)(?: &)?$/gm))("openenv %s is accepted", (line) => {
  expect(objectionTo(line)).toBeUndefined();
});

it("the prose names only commands and flags that exist", () => {
  const prose = [...PAGES, "skills/openenv-cli/SKILL.md"].map((page) => textOf(page).replace(FENCED, "")).join("\n");
  const isUnknown = (line) => /unknown|excess/i.test(objectionTo(line)?.code ?? "");
  expect(["valdate", "validate --strct", "sandbox purge"].filter(isUnknown)).toHaveLength(3);
  expect(found(prose, /`openenv ([a-z][^`|\\]*)/g).filter(isUnknown)).toEqual([]);
});

it("the shell blocks name only scripts, files and SDKs that the repository has", () => {
  expect(Object.keys(scripts)).toEqual(expect.arrayContaining(found(shell, /^npm run (\S+)/gm)));
  const files = found(shell, /((?:\.ci|examples|scripts)\/[\w./-]+)/g);
  expect(files.filter((file) => !existsSync(join(REPOSITORY, file)))).toEqual([]);
  for (const sdk of found(shell, /^npm install (\S+@\d+)$/gm)) {
    const [name, major] = sdk.split(/@(?=\d)/);
    expect(semver.subset(peerDependencies[name], major), sdk).toBe(true);
  }
});
