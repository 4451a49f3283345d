import { Command } from "commander";
import type { SkillOptions } from "../scaffold/skill.js";
import { OpenEnvError } from "../support/errors.js";
import { printable } from "../support/text.js";
import type { Io } from "./shared/io.js";
import { withExamples } from "./shared/options.js";

const AGENTS = { claude: "Claude Code", codex: "Codex", cursor: "Cursor", opencode: "OpenCode" };

function addCommand(io: Io): Command {
  const command = new Command("add").description("Install the skill in .agents/skills");
  for (const [agent, name] of Object.entries(AGENTS)) command.option(`--${agent}`, `also link it for ${name}`);
  return withExamples(command, {
    "openenv skills add --claude": "For Claude Code, in this project",
    "openenv skills add --global --force": "Update the copy in your home folder",
  })
    .option("-g, --global", "install it in your home folder, for every project")
    .option("--dest <dir>", "install it in this folder of skills, and nowhere else")
    .option("--force", "replace another version")
    .action(async (flags: Omit<SkillOptions, "agents">) => {
      const agents = Object.keys(AGENTS).filter((agent) => agent in flags);
      const other = flags.global ? "global" : agents[0];
      // Not a UsageError, since the reference exits 1 here.
      if (flags.dest !== undefined && other)
        throw new OpenEnvError(`--dest cannot be used with --${other}.`, { fix: "Leave one of them out." });
      const { addSkill } = await import("../scaffold/skill.js");
      const { folder, links } = await addSkill({ ...flags, agents });
      io.print([`The skill is in ${folder}`, ...links.map((link) => `Linked from ${link}`)].map(printable).join("\n"));
    });
}

const previewCommand = (io: Io): Command =>
  withExamples(new Command("preview").description("Print the skill"), {
    "openenv skills preview": "Read it before you install it",
  }).action(async () => io.print((await import("../scaffold/skill.js")).skillText().trimEnd()));

export const skillsCommand = (io: Io): Command =>
  withExamples(new Command("skills").description("Teach a coding agent to write and validate environments"), {
    "openenv skills add --claude": "Install the skill for Claude Code",
    "openenv skills preview": "Print it",
  })
    .addCommand(addCommand(io))
    .addCommand(previewCommand(io));
