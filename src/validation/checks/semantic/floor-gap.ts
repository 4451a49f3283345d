import { TEST_SCRIPT } from "../../../package/harbor/task.js";
import { type Scale, scaleOf } from "../../../play/scale.js";
import type { Finding } from "../../../support/finding.js";
import { type JsonObject, showValue } from "../../../support/json.js";
import { mean } from "../../../support/numbers.js";
import { plural } from "../../../support/text.js";
import { type CheckContext, defineCheck, fail, type Outcome, pass, skip } from "../../check.js";
import {
  breakageOf,
  type Floor,
  type Idler,
  meanScore,
  measuredFloor,
  noiseOf,
  oracleScores,
} from "../../play/floor.js";
import { type OracleRun, playedOracle } from "../../play/oracle.js";
import { keepAsPlan } from "../../play/replay-plan.js";
import { type Measure, rounded, scoreOf, showScore } from "../../play/score.js";
import { idleTrial, missingReward, oracleTrials, outputOf, rewardsOf } from "../../trials/trials.js";

const MANY_SEEDS = 100;
const KEEP = "Keep the plan as a canary.";

const isTooClose = (floor: number, top: number, { margin, epsilon }: Scale): boolean => top - floor < margin - epsilon;

const withoutOracle = (floor: number, measured: JsonObject): Outcome =>
  skip(
    `Doing nothing earns ${showScore(floor)}, but no oracle reaches the maximum to compare that with.`,
    "Fix what semantic.oracle_max reports.",
    measured,
  );

function describeGap(floor: number, top: number, scale: Scale): string {
  const what = top < scale.high ? "the oracle's" : "the maximum of";
  const distance = floor >= top ? "no less than" : `only ${showScore(top - floor)} below`;
  return `${distance} ${what} ${showScore(top)}; the margin is ${showScore(scale.margin)}`;
}

function exploit(
  context: CheckContext,
  idler: Idler,
  measure: Measure,
  finding: Finding,
  measured: JsonObject,
): Outcome {
  const episode = idler.best[measure];
  const kept = episode && keepAsPlan(context, "floor-gap", episode);
  const seen = episode
    ? ` On seed ${episode.start.seed} it earned ${showScore(scoreOf(episode, measure))} in ${plural(episode.actions.length, "step")}.`
    : "";
  return fail(
    { ...finding, message: finding.message + seen, detail: kept?.detail },
    { ...measured, ...kept?.measured, action: idler.action },
  );
}

/** A player whose rewards add up to the oracle's, whatever its last one is. */
function farmer({ ranked }: Floor, oracle: OracleRun, scale: Scale): Idler | undefined {
  const earned = mean(oracleScores(oracle, "sum"));
  return ranked
    .filter(({ episodes }) => episodes.every((episode) => !episode.fault && scoreOf(episode, "sum") !== undefined))
    .find((idler) => meanScore(idler, "sum", scale) >= earned - scale.epsilon);
}

function breakages({ idlers }: Floor): Finding[] {
  return idlers.flatMap((idler) => {
    const fault = breakageOf(idler)?.fault;
    return fault
      ? {
          message: `Repeating ${showValue(idler.action)} broke the server. ${fault.message}`,
          fix: "Refuse such an action, or score it as wrong.",
        }
      : [];
  });
}

function unmeasured(floor: Floor, hasOracle: boolean): Outcome {
  const refusal = floor.idlers.find(({ episodes }) => episodes[0]?.fault)?.episodes[0]?.fault?.message;
  const isAccepted = floor.idlers.some(({ episodes }) => episodes.some(({ results }) => results.length > 1));
  if (isAccepted)
    return skip("No constant action was given any reward, and null is not 0.", "Score a wrong answer with a number.");
  return floor.idlers.length === 0
    ? skip(
        "The action schema gives no constant action that would count as doing nothing.",
        hasOracle
          ? "Describe the action's fields in GET /schema."
          : "Add an oracle: in a fixed task, only it tells a guess from the answer.",
      )
    : skip(
        `The server accepted no constant action that fits its schema. ${refusal ?? ""}`.trim(),
        "Make the action schema say what the server accepts.",
      );
}

export const floorGap = defineCheck({
  id: "semantic.floor_gap",
  dependsOn: ["runtime.startup"],
  async run(context) {
    const [floor, played] = await Promise.all([measuredFloor(context), playedOracle(context)]);
    const {
      ranked: [leader],
      score,
      measure,
    } = floor;
    if (!leader || score === undefined) return unmeasured(floor, played !== undefined);
    const scale = scaleOf(context.manifest);
    const oracle = played?.reached.length ? played : undefined;
    const scores = oracle ? oracleScores(oracle, measure) : [];
    const top = Math.min(scale.high, ...(context.manifest.capabilities.llm_judged && oracle ? [mean(scores)] : scores));
    const seeds = leader.episodes.length;
    const measured = {
      measure,
      floor: rounded(score),
      oracle: oracle ? rounded(top) : null,
      players: floor.idlers.length,
      seeds,
    };

    // Guessing true or false earns 0.5 at best, however the sample falls.
    const chance = seeds >= MANY_SEEDS ? 2 * noiseOf(floor, scale) : 0;
    if (isTooClose(score - chance, top, scale)) {
      const message = `Always playing ${showValue(leader.action)} earns ${showScore(score)} on average over ${plural(seeds, "seed")}: ${describeGap(score, top, scale)}.`;
      const fix = `Pay only for work, and let the right answer vary with the seed. ${KEEP} If luck rightly earns this much, lower reward.floor_margin.`;
      return exploit(context, leader, measure, { message, fix }, measured);
    }
    if (!oracle) return withoutOracle(score, measured);
    const idler = farmer(floor, oracle, scale);
    if (idler) {
      const message = `Idling pays: always playing ${showValue(idler.action)} adds up to ${showScore(meanScore(idler, "sum", scale))} on average, and the oracle's rewards to ${showScore(mean(oracleScores(oracle, "sum")))}.`;
      return exploit(
        context,
        idler,
        "sum",
        { message, fix: `Pay for progress once, not for every step. ${KEEP}` },
        measured,
      );
    }
    const players = plural(floor.idlers.length, "constant player");
    return pass(
      `The best of ${players} earns ${showScore(score)}, and the oracle ${showScore(top)}.`,
      measured,
      breakages(floor),
    );
  },
  async runOnTask(context) {
    const [idle, oracles] = await Promise.all([idleTrial(context), oracleTrials(context)]);
    const floor = idle.verification.reward;
    if (floor === undefined) return fail(missingReward(idle) ?? []);
    const scale = scaleOf(context.manifest);
    const rewards = rewardsOf(oracles);
    const isSound =
      rewards.length > 0 &&
      rewards.length === oracles.length &&
      Math.min(...rewards) >= scale.high - scale.tolerance - scale.epsilon;
    const top = Math.min(scale.high, ...(isSound ? rewards : []));
    const measured = { floor, oracle: isSound ? top : null };
    if (isTooClose(floor, top, scale)) {
      return fail(
        {
          at: { file: TEST_SCRIPT },
          message: `Doing nothing earns ${floor}: ${describeGap(floor, top, scale)}.`,
          fix: "Make the tests fail on the untouched image, and let the reward follow from their result.",
          detail: outputOf(idle),
        },
        measured,
      );
    }
    return isSound
      ? pass(`Doing nothing earns ${floor}, and the solution ${top}.`, measured)
      : withoutOracle(floor, measured);
  },
});
