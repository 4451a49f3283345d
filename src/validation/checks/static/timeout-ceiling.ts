import type { Package } from "../../../package/package.js";
import { type Finding, formatPlace, type Place } from "../../../support/finding.js";
import { declaredManifest, defineCheck, passUnless } from "../../check.js";
import type { Policy } from "../../policy.js";

interface TimeLimit {
  name: string;
  seconds: number;
  at: Place;
}

/** The episode's limit, under the key that the author wrote: a task's is one of its own limits. */
export function episodeLimit({ manifest, task, placeOf }: Package): TimeLimit {
  const name = "resources.episode_timeout_s";
  const at = placeOf(name);
  const own = task?.timeLimits.find((limit) => formatPlace(limit.at) === formatPlace(at));
  return own ?? { name, seconds: manifest.resources.episode_timeout_s, at };
}

export function overCeiling(limits: TimeLimit[], { bounds: { max_episode_timeout_s: ceiling } }: Policy): Finding[] {
  return limits
    .filter(({ seconds }) => !(seconds <= ceiling))
    .map(({ name, seconds, at }) => ({
      code: "timeout.too_long",
      at,
      message: `${name} is ${seconds} s, above the policy's maximum of ${ceiling} s`,
      fix: `Lower it to ${ceiling} seconds or less.`,
    }));
}

export const timeoutCeiling = defineCheck({
  id: "static.timeout_ceiling",
  run(context) {
    const { episode_timeout_s } = declaredManifest(context).resources;
    const ceiling = context.policy.bounds.max_episode_timeout_s;
    const limits = [...new Set([episodeLimit(context.package), ...(context.package.task?.timeLimits ?? [])])];
    const longest = Math.max(...limits.map(({ seconds }) => seconds));
    return passUnless(
      overCeiling(limits, context.policy),
      `The longest time limit, ${longest} s, is within the policy's maximum of ${ceiling} s.`,
      { episode_timeout_s, longest_s: longest, ceiling_s: ceiling },
    );
  },
});
