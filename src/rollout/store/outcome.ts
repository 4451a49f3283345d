import { OpenEnvError } from "../../support/errors.js";
import { isObject, type JsonObject, showValue } from "../../support/json.js";
import type { Outcome } from "../summary.js";
import { checkVersion } from "./version.js";

export const TRACES = "traces";

/** Where an episode's tokens are kept, from the run's folder. */
export const traceFile = (id: string): string =>
  `${TRACES}/${id.replace(/[\\/:*?"<>|%\p{Cc}]/gu, (character) => `%${character.charCodeAt(0).toString(16)}`)}.json`;

/** What the summary needs of a stored line. Tools that rewrite the file as a table put null where a key was missing. */
export function outcomeOf(
  { episode_id, reward, metrics, artifacts, extra }: JsonObject,
  dropped: boolean,
  place: string,
): Outcome {
  const { format_version, seed, group, error } = isObject(extra) ? extra : {};
  checkVersion(format_version, place);
  const numberIn = (key: string, value: unknown): number | undefined => {
    if (value === undefined || value === null) return undefined;
    if (typeof value === "number" && Number.isFinite(value)) return value;
    throw new OpenEnvError(`${place}: ${key} is ${showValue(value, 60)}, which is not a finite number.`, {
      fix: "Write it as a number without quotes, or as null.",
    });
  };
  // The reference leaves `extra` to its callers, who may mean something else by these keys.
  const ours = (key: string, value: unknown): number | undefined =>
    format_version || typeof value === "number" ? numberIn(`extra.${key}`, value) : undefined;
  return {
    reward: numberIn("reward", reward) ?? null,
    seed: ours("seed", seed),
    group: ours("group", group),
    dropped,
    failed: typeof error === "string",
    truncated: isObject(metrics) && metrics.truncated === true,
    // Worked out again, so that an edited line cannot name a file outside the folder.
    trace: isObject(artifacts) && artifacts.training_trace ? traceFile(String(episode_id)) : undefined,
  };
}
