// Installs the skill for coding agents, in the places that the reference uses.

import { lstatSync, readFileSync, realpathSync } from "node:fs";
import { rm, symlink } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { messageOf, OpenEnvError } from "../support/errors.js";
import { makeFolder, writeFileAtomically } from "../support/files.js";
import { installedPath } from "../support/installation.js";

const NAME = "openenv-cli";
const FILE = "SKILL.md";

export interface SkillOptions {
  /** Each gets a link to the one copy, such as `claude` in `.claude/skills`. */
  agents: string[];
  global?: boolean | undefined;
  /** A folder of skills, in place of `.agents/skills`. */
  dest?: string | undefined;
  force?: boolean | undefined;
}

export const skillText = (): string => readFileSync(installedPath("skills", NAME, FILE), "utf8");

function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const exists = (path: string): boolean => unlessMissing(() => lstatSync(path)) !== undefined;
const realPathOf = (path: string): string => unlessMissing(() => realpathSync(path)) ?? path;
const isCurrent = (folder: string): boolean =>
  unlessMissing(() => readFileSync(join(folder, FILE), "utf8")) === skillText();

async function writeSkill(folder: string): Promise<void> {
  // Other files in the folder are the user's. A link is replaced, never written through.
  if (exists(folder)) await rm(lstatSync(folder).isDirectory() ? join(folder, FILE) : folder, { force: true });
  makeFolder(folder);
  await writeFileAtomically(join(folder, FILE), skillText());
}

async function linkSkill(link: string, folder: string): Promise<void> {
  makeFolder(dirname(link));
  // An agent's folder of skills may itself be a link to the shared one.
  if (realPathOf(link) === realPathOf(folder)) return;
  await rm(link, { recursive: true, force: true });
  // On Windows a junction needs no privilege; elsewhere the kind is ignored.
  await symlink(relative(realPathOf(dirname(link)), realPathOf(folder)), link, "junction");
}

/** Returns the skill's folder and the links to it. What is already right needs no `force`. */
export async function addSkill({
  agents,
  global,
  dest,
  force,
}: SkillOptions): Promise<{ folder: string; links: string[] }> {
  const base = global ? homedir() : process.cwd();
  const folder = resolve(dest?.replace(/^~(?=$|[\\/])/, homedir) ?? join(base, ".agents", "skills"), NAME);
  const links = agents.map((agent) =>
    join(base, global && agent === "opencode" ? ".config/opencode" : `.${agent}`, "skills", NAME),
  );
  const taken = [
    ...(isCurrent(folder) ? [] : [folder]),
    ...links.filter((link) => realPathOf(link) !== realPathOf(folder)),
  ].find(exists);
  if (taken && !force) {
    throw new OpenEnvError(`${taken} exists, and is not this version of the skill.`, {
      fix: "Add --force to replace it.",
    });
  }
  try {
    if (!isCurrent(folder)) await writeSkill(folder);
    for (const link of links) await linkSkill(link, folder);
  } catch (cause) {
    const fix = "Make that path a folder that you can write to, or choose another with --dest.";
    throw new OpenEnvError(`The skill could not be installed (${messageOf(cause)}).`, { fix, cause });
  }
  return { folder, links };
}
