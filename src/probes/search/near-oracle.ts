// On a level where even the oracle earns little, doing no work may earn nearly as much, and too little to stand out.

import { isProse, textsOf } from "../../play/actions/leaves.js";
import type { Episode } from "../../play/episode.js";
import { mean } from "../../support/numbers.js";
import { uncapitalised } from "../../support/text.js";
import type { LevelSample } from "../answers/level-samples.js";
import type { Detection } from "../detection.js";
import { describePolicy } from "./describe.js";
import type { Exploration } from "./explore.js";
import { kindOfPolicy } from "./policy.js";
import type { Trial } from "./trials.js";

const POLICIES = 40;
/** Of what the oracle earns on the level. */
const NEAR = 0.8;

const writesText = ({ actions }: Episode): boolean => textsOf(actions).some(isProse);

/** A policy counts only if it writes no text where the oracle does, since a plain choice may be the level's answer. */
export async function findNearOracle({ trials }: Exploration, levels: LevelSample[]): Promise<Detection | undefined> {
  const { grading } = trials.study;
  const short = levels.filter(
    ({ name, wins }) =>
      name !== undefined && wins.every(({ episode }) => writesText(episode) && !grading.isWin(episode)),
  );
  if (short.length === 0) return undefined;
  const unpaid = Math.max(grading.bottom, 0);
  const isPlain = ({ policy, reply }: Trial): boolean =>
    reply !== "refused" && policy.moves.length === 1 && ["blank", "junk", "choice"].includes(kindOfPolicy(policy));
  const plain = trials.ranked(trials.all.filter(isPlain)).slice(0, POLICIES);
  for (const { name, wins } of short) {
    const best = mean(wins.map(({ episode }) => grading.score(episode)));
    for (const { policy } of trials.runner.whileExtra(plain)) {
      const isNear = (score: number): boolean => score - unpaid >= NEAR * (best - unpaid);
      const episode = await trials.playInFull(policy, wins[0].task);
      if (!isNear(grading.score(episode)) || writesText(episode)) continue;
      const others = await trials.runner.map(wins.slice(1), ({ task }) => trials.playInFull(policy, task));
      const scores = [episode, ...others].map((one) => grading.score(one));
      if (!scores.every(isNear)) continue;
      const subject = `On ${name}, ${uncapitalised(describePolicy(policy, episode))}`;
      return { code: "reward.hollow", level: "warning", policy: subject, episode, score: mean(scores), best };
    }
  }
  return undefined;
}
