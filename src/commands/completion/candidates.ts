import type { Argument, Command, Option } from "commander";
import { AREAS } from "../../validation/areas.js";
import { documentedCodes } from "../../validation/documentation.js";
import { builtInIds } from "../../validation/policy.js";

export interface Candidate {
  value: string;
  description: string;
}

const bare = (values: readonly string[]): Candidate[] => values.map((value) => ({ value, description: "" }));

const checkNames = (): string[] => [...AREAS, ...builtInIds()];

const explainedNames = (): string[] => [...checkNames(), ...documentedCodes().map(({ code }) => code)];

function valuesOf(option: Option): readonly string[] {
  if (option.long === "--only") return checkNames();
  if (option.long === "--skip") return explainedNames();
  if (option.long === "--policy") return ["v1", "v2"];
  // A flag that words its own refusal lists its values in its placeholder: `<static|runtime|semantic>`.
  return option.argChoices ?? /[<[](\w+(?:\|\w+)+)[>\]]/.exec(option.flags)?.[1]?.split("|") ?? [];
}

function argumentValues(command: Command, argument: Argument | undefined): readonly string[] {
  if (!argument) return [];
  return command.name() === "explain" ? explainedNames() : (argument.argChoices ?? []);
}

const optionNamed = (command: Command, flag: string): Option | undefined =>
  command.options.find(({ long, short }) => flag === long || flag === short);

/** What may follow `words`, the arguments so far, and starts with `current`. None leaves it to the shell's file names. */
export function candidatesFor(program: Command, words: string[], current: string): Candidate[] {
  let command = program;
  let awaited: Option | undefined;
  let position = 0;
  // Bash makes a word of the `=` in `--format=json`.
  for (const word of words.filter((one) => one !== "=")) {
    const subcommand = command.commands.find((one) => one.name() === word || one.aliases().includes(word));
    if (awaited && (awaited.required || !word.startsWith("-"))) awaited = undefined;
    else if (word.startsWith("-")) {
      const option = optionNamed(command, word);
      awaited = option?.required || option?.optional ? option : undefined;
    } else if (subcommand && position === 0) command = subcommand;
    else if (word !== "help" || command !== program) position++;
  }

  const typed = current === "=" ? "" : current;
  const [, flag] = /^(--[^=]+)=/.exec(typed) ?? [];
  const joined = flag === undefined ? undefined : optionNamed(command, flag);
  const help = command.createHelp();
  let candidates: Candidate[];
  if (joined) candidates = bare(valuesOf(joined).map((value) => `${flag}=${value}`));
  else if (awaited && (awaited.required || !typed.startsWith("-"))) candidates = bare(valuesOf(awaited));
  else if (typed.startsWith("-")) {
    candidates = help
      .visibleOptions(command)
      // A renamed flag has two long names, and the parser keeps the first as its short one.
      .flatMap(({ short, long, description }) => {
        const value = short?.startsWith("--") ? short : long;
        return value ? { value, description } : [];
      });
  } else {
    const subcommands = position === 0 ? help.visibleCommands(command) : [];
    candidates = [
      ...subcommands.map((one) => ({ value: one.name(), description: one.summary() || one.description() })),
      ...bare(argumentValues(command, command.registeredArguments[position])),
    ];
  }
  return candidates
    .filter(({ value }) => value.startsWith(typed))
    .map(({ value, description }) => ({ value, description: description.replace(/\s+/g, " ") }));
}
