import { type JSONPath, type ParseErrorCode, printParseErrorCode, visit } from "jsonc-parser";
import { type Finding, type Place, placeInText } from "../../support/finding.js";
import type { JsonObject } from "../../support/json.js";
import { readText, UnreadableFile } from "../files/read.js";
import type { Package } from "../package.js";
import { schemaProblems } from "./schema-problems.js";
import { replayPlan, runtimePlan } from "./schema-validators.js";
import { readSchema } from "./schemas.js";

/** A runtime plan has the reference's limits. A finding's plan may hold a long episode or a long text. */
const LIMITS = {
  runtime: { bytes: 65_536, depth: 32, values: 10_000 },
  replay: { bytes: 16 * 1024 ** 2, depth: 32, values: 500_000 },
};

type PlanKind = keyof typeof LIMITS;

/** One episode to play, as `schemas/runtime-plan.schema.json` describes it. */
export interface Plan {
  plan_schema_version: "1";
  reset: { episode_id: string; seed: number; options: JsonObject };
  actions: JsonObject[];
}

/** A plan as a finding gives it or a canary holds it, as `schemas/replay-plan.schema.json` describes it. */
export interface ReplayPlan extends Plan {
  /** Played first, in the same session. */
  before?: Plan | undefined;
  /** Played step for step in a second session. */
  beside?: Plan | undefined;
  expect?: { at_most?: number; at_least?: number; task?: string } | undefined;
}

export type PlanReading = { plan: ReplayPlan; problems?: undefined } | { plan?: undefined; problems: Finding[] };

const keyOf = (path: JSONPath): string => path.join("\0");

/** Where each key and value is written. Throws `UnreadableFile` for anything but strict JSON within the limits. */
function locate(
  file: string,
  text: string,
  kind: PlanKind,
): { keys: Map<string, [number, number]>; values: Map<string, [number, number]> } {
  const keys = new Map<string, [number, number]>();
  const values = new Map<string, [number, number]>();
  const refuse = (offset: number, length: number, message: string, fix: string): never => {
    throw new UnreadableFile({ code: "file.syntax", at: placeInText(file, text, offset, length), message, fix });
  };
  const onValue = (offset: number, length: number, _line: number, _column: number, pathOf: () => JSONPath): void => {
    const path = pathOf();
    if (path.length > LIMITS[kind].depth)
      refuse(offset, length, `is nested more than ${LIMITS[kind].depth} levels deep`, "Use flatter actions.");
    if (values.size >= LIMITS[kind].values)
      refuse(offset, length, `holds more than ${LIMITS[kind].values} values`, "Use fewer or smaller actions.");
    values.set(keyOf(path), [offset, length]);
  };
  const onError = (code: ParseErrorCode, offset: number, length: number): void => {
    const cause = printParseErrorCode(code)
      .replace(/\B[A-Z]/g, " $&")
      .toLowerCase();
    const fix = text.startsWith("```", offset)
      ? "Remove the Markdown fence."
      : "JSON takes straight double quotes, and no comments, trailing commas, NaN or Infinity.";
    refuse(offset, length, `is not valid JSON: ${cause}`, fix);
  };
  visit(
    text,
    {
      onError,
      onObjectBegin: onValue,
      onArrayBegin: onValue,
      onLiteralValue(value, offset, length, ...rest) {
        if (typeof value === "number" && !Number.isFinite(value))
          refuse(offset, length, "holds a number that is too large", "Use a finite one.");
        onValue(offset, length, ...rest);
      },
      onObjectProperty(name, offset, length, _line, _column, pathOf) {
        const key = keyOf([...pathOf(), name]);
        if (keys.has(key)) refuse(offset, length, `has the key "${name}" twice`, "Keep one.");
        keys.set(key, [offset, length]);
      },
    },
    { disallowComments: true },
  );
  return { keys, values };
}

function parsePlan(file: string, text: string, kind: PlanKind): PlanReading {
  const { keys, values } = locate(file, text, kind);
  const placeOf = (path: string[], onKey = false): Place => {
    const span = (onKey ? keys.get(keyOf(path)) : undefined) ?? values.get(keyOf(path));
    return span ? placeInText(file, text, ...span) : placeOf(path.slice(0, -1), true);
  };
  const plan: Plan = JSON.parse(text);
  const problems = schemaProblems(kind === "replay" ? replayPlan : runtimePlan, readSchema(`${kind}-plan`), plan);
  const [offset = 0, length = 0] = values.get(keyOf(["reset", "seed"])) ?? [];
  if (Number.isInteger(plan?.reset?.seed) && /[.e]/i.test(text.slice(offset, offset + length))) {
    problems.push({
      path: ["reset", "seed"],
      message: "must be written as a whole number",
      fix: `Write ${plan.reset.seed}.`,
    });
  }
  if (problems.length === 0) return { plan };
  return {
    problems: problems.map(({ path, message, fix, onKey }) => ({
      code: "plan.invalid",
      at: placeOf(path, onKey),
      message: `${path.join(".") || "the plan"}: ${message}`,
      fix,
    })),
  };
}

/** Reads a runtime plan of the package: the declared one, or a canary. */
export function readPlan(root: string, file: string, kind: PlanKind = "runtime"): PlanReading {
  try {
    const text = readText(root, file, LIMITS[kind].bytes)?.text;
    if (text !== undefined) return parsePlan(file, text, kind);
    const fix = "Write one with actions that fit the action schema.";
    const detail = '{"plan_schema_version": "1", "reset": {"episode_id": "probe", "seed": 42}, "actions": [{…}]}';
    return {
      problems: [
        { code: "plan.missing", at: { file }, message: "the runtime plan is missing", fix, fixable: true, detail },
      ],
    };
  } catch (error) {
    if (error instanceof UnreadableFile) return { problems: [error.finding] };
    throw error;
  }
}

/** The oracle is written for the reset of the runtime plan. */
export function plannedOptions({ root, manifest: { execution } }: Package): JsonObject | undefined {
  return execution?.kind === "openenv_ws" ? readPlan(root, execution.probe_path).plan?.reset.options : undefined;
}
