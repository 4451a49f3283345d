import chalk from "chalk";
import { Command, Option } from "commander";
import { DEFAULT_TEMPLATE, PLACEHOLDER_NAME, TEMPLATE_NAMES, TEMPLATES } from "../scaffold/catalogue.js";
import type { NextStep } from "../scaffold/next-steps.js";
import type { Answers } from "../scaffold/prompts.js";
import type { Scaffold, ScaffoldOptions } from "../scaffold/scaffold.js";
import { UsageError } from "../support/errors.js";
import { printable } from "../support/text.js";
import type { Io } from "./shared/io.js";
import { withExamples } from "./shared/options.js";

async function settle(answers: Answers, yes: boolean, io: Io): Promise<ScaffoldOptions> {
  if (io.interactive && !yes) return (await import("../scaffold/prompts.js")).askForTheRest(answers, io.signal);
  if (answers.name === undefined && !yes) {
    const fix = `Give one, as in "openenv init ${PLACEHOLDER_NAME}", or add --yes for that name.`;
    throw new UsageError("The environment needs a name, and there is no terminal to ask in.", fix);
  }
  return { ...answers, name: answers.name ?? PLACEHOLDER_NAME };
}

function render({ name, template }: Scaffold, steps: NextStep[]): string {
  const width = Math.max(...steps.map(({ command, purpose }) => (purpose ? command.length : 0)));
  const lines = steps.map(({ command, purpose }) => {
    const shown = `  ${chalk.cyan(printable(command))}`;
    return purpose ? `${shown}${" ".repeat(width - command.length)}  ${chalk.dim(`# ${purpose}`)}` : shown;
  });
  return [
    `${chalk.green("Created")} ${chalk.bold(name)} from the ${template} template. The task is in ${TEMPLATES[template].startAt}.`,
    "",
    "Next:",
    ...lines,
  ].join("\n");
}

export const initCommand = (io: Io): Command =>
  withExamples(new Command("init"), {
    "openenv init": "Answer three questions",
    "openenv init my-env -y": "A TypeScript environment, without questions",
    "openenv init my_env -t python --no-install": "A Python one, with nothing installed",
  })
    .description("Scaffold a new environment")
    .argument("[name]", "its name, or a path that ends in it; . for the current folder")
    .option("-o, --output-dir <dir>", "make its folder in this one (default: the current folder)")
    .addOption(
      new Option("-t, --template <name>", `what to start from (default: ${DEFAULT_TEMPLATE})`).choices(TEMPLATE_NAMES),
    )
    .option("-y, --yes", "take the default for whatever is not given")
    .option("--install", "install its dependencies (default)")
    .option("--no-install", "do not install its dependencies")
    .action(async (name: string | undefined, { yes = false, ...flags }: Answers & { yes?: boolean }) => {
      const options = await settle({ ...flags, name }, yes, io);
      const { scaffold } = await import("../scaffold/scaffold.js");
      const { nextSteps } = await import("../scaffold/next-steps.js");
      const made = await scaffold({ ...options, signal: io.signal, onProgress: io.onProgress });
      io.print(render(made, nextSteps(made)));
    });
