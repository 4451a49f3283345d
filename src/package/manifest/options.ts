import type { Finding, Place } from "../../support/finding.js";
import type { JsonObject } from "../../support/json.js";
import { readText, unlessUnreadable } from "../files/read.js";
import type { FieldProblem } from "./schema-problems.js";
import { schemaProblems } from "./schema-problems.js";
import { packageOptions } from "./schema-validators.js";
import { readSchema } from "./schemas.js";
import { parseYaml, YAML_LIMITS } from "./yaml.js";

export const OPTIONS_FILE = "validation/options.yaml";

/** A finding that the author accepts. It is still shown, as a note with this reason. */
export interface Waiver {
  code: string;
  /** Narrows it to findings in this file, or about this task. */
  where?: string;
  reason: string;
}

/** What the reference's manifest has no key for, as `schemas/options.schema.json` describes it, with its defaults. */
export interface PackageOptions {
  start_timeout_s?: number;
  /** The names of the variables that the server cannot run without. */
  required_variables?: string[];
  limits: { reply_mb: number; context_mb: number; context_files: number };
  score?: "last" | "sum";
  /** Each is the reset options that start one task. */
  tasks?: JsonObject[];
  oracle: { many_episodes: boolean; files: string[] };
  waivers: Waiver[];
}

export interface OptionsReading {
  /** The defaults, if the file is missing or has problems. */
  options: PackageOptions;
  problems: Finding[];
  placeOf(path: string[]): Place;
}

function withDefaults(data: unknown): { options: PackageOptions; problems: FieldProblem[] } {
  return { problems: schemaProblems(packageOptions, readSchema("options"), data), options: data as PackageOptions };
}

const unusable = (problems: Finding[]): OptionsReading => ({
  options: withDefaults({}).options,
  problems,
  placeOf: () => ({ file: OPTIONS_FILE }),
});

export function readOptions(root: string): OptionsReading {
  return unlessUnreadable(
    () => {
      const text = readText(root, OPTIONS_FILE, YAML_LIMITS.bytes)?.text;
      if (text === undefined) return unusable([]);
      const yaml = parseYaml(OPTIONS_FILE, text);
      const { options, problems } = withDefaults(structuredClone(yaml.root.value) ?? {});
      if (problems.length === 0) return { options, problems: [], placeOf: (path) => yaml.placeOf(path) };
      return unusable(
        problems.map(({ path, message, fix, onKey }) => ({
          code: "manifest.options",
          at: yaml.placeOf(path, onKey),
          message: `${path.join(".") || "the file"}: ${message}`,
          fix,
        })),
      );
    },
    (fault) => unusable([{ ...fault, code: "manifest.options" }]),
  );
}
