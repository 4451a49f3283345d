import type { Plan } from "../../package/manifest/plan.js";
import type { Episode } from "../../play/episode.js";
import { rounded } from "../../play/score.js";
import type { Detection } from "../../probes/detection.js";
import type { Study } from "../../probes/study.js";
import type { Finding } from "../../support/finding.js";
import { type CheckContext, perRun } from "../check.js";
import { keepEpisode, planOf } from "./artifacts.js";
import { EPISODE_WORDINGS } from "./wording/episodes.js";
import { LEAK_WORDINGS } from "./wording/leaks.js";
import type { Wording } from "./wording/phrases.js";
import { REWARD_WORDINGS } from "./wording/rewards.js";
import { TASK_WORDINGS } from "./wording/tasks.js";

const WORDINGS = [...REWARD_WORDINGS, ...EPISODE_WORDINGS, ...TASK_WORDINGS, ...LEAK_WORDINGS];

const named = perRun(() => new Map<string, Detection[]>());

/** A later finding of the same code has a number after it, so that it keeps a plan of its own. */
function artifactName(context: CheckContext, detection: Detection): string {
  const { code } = detection;
  const all = [...new Set([...(named(context).get(code) ?? []), detection])];
  named(context).set(code, all);
  return all[0] === detection ? code : `${code}-${all.indexOf(detection) + 1}`;
}

/** A detection in words, with its episode saved as a plan and a transcript. */
export function findingOf(context: CheckContext, detection: Detection, study: Study): Finding {
  const { code, level, episode, rate, score, control, best, tasks, data: { before, beside, ...data } = {} } = detection;
  const { message, fix } = WORDINGS.find((wording) => wording.code === code) as Wording;
  const other = (script: unknown): Plan | undefined => (script ? planOf(script as Episode) : undefined);
  const expect =
    episode && code.startsWith("reward.") && study.seeds.isRepeatable
      ? { task: study.identity.keyOf(episode) }
      : undefined;
  const kept =
    episode &&
    keepEpisode(context, artifactName(context, detection), episode, {
      before: other(before),
      beside: other(beside),
      expect,
    });
  const figures = Object.entries({ score, control, best }).flatMap(([key, value]) =>
    value === undefined ? [] : [[key, rounded(value)]],
  );
  return {
    code,
    level,
    message: message(detection),
    fix: typeof fix === "string" ? fix : fix(detection),
    detail: [episode?.fault?.log, kept?.detail].filter(Boolean).join("\n") || undefined,
    data: { ...data, ...rate, ...Object.fromEntries(figures), tasks, ...kept?.data },
  };
}
