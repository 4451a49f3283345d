import { confirm, input, select } from "@inquirer/prompts";
import { OpenEnvError } from "../support/errors.js";
import { printable } from "../support/text.js";
import { DEFAULT_TEMPLATE, PLACEHOLDER_NAME, TEMPLATE_NAMES, TEMPLATES } from "./catalogue.js";
import type { DatasetOptions } from "./dataset/options.js";
import { findDestination } from "./destination.js";
import type { ScaffoldOptions } from "./scaffold.js";

export type Answers = {
  [Key in "name" | "template" | "install" | "outputDir"]?: ScaffoldOptions[Key] | undefined;
} & DatasetOptions;

function objectionTo(name: string, outputDir: string | undefined): string | undefined {
  try {
    findDestination(name, outputDir);
    return undefined;
  } catch (error) {
    if (error instanceof OpenEnvError) return `${error.message} ${error.fix}`;
    throw error;
  }
}

/** Asks for what the flags left open. */
export async function askForTheRest(given: Answers, signal: AbortSignal): Promise<ScaffoldOptions> {
  const { outputDir } = given;
  // A name that will not do is refused before any question.
  if (given.name !== undefined) findDestination(given.name, outputDir);
  const validate = (answer: string) => objectionTo(answer.trim(), outputDir) ?? true;
  const name = given.name ?? (await input({ message: "Name", default: PLACEHOLDER_NAME, validate }, { signal })).trim();

  const choices = TEMPLATE_NAMES.map((value) => ({
    value,
    name: `${value.padEnd(11)} ${TEMPLATES[value].summary}`,
    short: value,
  }));
  const template =
    given.template ?? (await select({ message: "Template", choices, default: DEFAULT_TEMPLATE }, { signal }));

  const hasDependencies = TEMPLATES[template].toolchain !== null;
  const install =
    given.install ?? (hasDependencies && (await confirm({ message: "Install its dependencies now?" }, { signal })));
  const ask: DatasetOptions["ask"] = (message, choices) =>
    select(
      { message: printable(message), choices: choices.map((value) => ({ value, name: printable(value) })) },
      { signal },
    );
  return { ...given, name, template, install, ask };
}
