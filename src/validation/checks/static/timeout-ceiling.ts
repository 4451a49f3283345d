import { formatPlace } from "../../../support/finding.js";
import { declaredManifest, defineCheck, passUnless } from "../../check.js";

export const timeoutCeiling = defineCheck({
  id: "static.timeout_ceiling",
  run(context) {
    const { episode_timeout_s } = declaredManifest(context).resources;
    const { task, placeOf } = context.package;
    const ceiling = context.policy.bounds.max_episode_timeout_s;
    const episode = {
      name: "resources.episode_timeout_s",
      seconds: episode_timeout_s,
      at: placeOf("resources.episode_timeout_s"),
    };
    const own = task?.timeLimits ?? [];
    // A task's episode limit can be one of its own limits under another name.
    const limits = own.some(({ at }) => formatPlace(at) === formatPlace(episode.at)) ? own : [episode, ...own];
    const findings = limits
      .filter(({ seconds }) => !(seconds <= ceiling))
      .map(({ name, seconds, at }) => ({
        at,
        message: `${name} is ${seconds} s, over the policy's ceiling of ${ceiling} s`,
        fix: `Lower it to ${ceiling} or less. It counts seconds.`,
      }));
    const longest = Math.max(...limits.map(({ seconds }) => seconds));
    return passUnless(findings, `The longest time limit, ${longest} s, is within the ceiling of ${ceiling} s.`, {
      episode_timeout_s,
      longest_s: longest,
      ceiling_s: ceiling,
    });
  },
});
