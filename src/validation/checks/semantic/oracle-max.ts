import { SOLVE_SCRIPT } from "../../../package/harbor/task.js";
import { reachesMaximum, scaleOf } from "../../../play/scale.js";
import type { Finding } from "../../../support/finding.js";
import { showValue } from "../../../support/json.js";
import { plural } from "../../../support/text.js";
import { type CheckContext, defineCheck, fail, type Outcome, pass, passUnless } from "../../check.js";
import { isFinished, type OracleRun, oracleRun } from "../../play/oracle.js";
import type { Episode } from "../../play/play.js";
import { keepAsPlan } from "../../play/replay-plan.js";
import { MEASURE_NAMES, scoreOf, showScore } from "../../play/score.js";
import { taskOf } from "../../trials/launch.js";
import { missingReward, oracleTrials, outputOf, rewardsOf, type Trial } from "../../trials/trials.js";

const EXAMPLE = `# openenv.yaml, under validation.capabilities
oracle: {form: script, location: validation/oracle.py}

#!/usr/bin/env python3
import json, sys
for line in sys.stdin:
    observation = json.loads(line)["observation"]
    print(json.dumps({"answer": solve(observation)}), flush=True)`;

const FIX = "Fix the oracle or the reward. If the maximum cannot be earned, correct reward.range or oracle_tolerance.";

function wanted({ manifest }: CheckContext): string {
  const { high, tolerance } = scaleOf(manifest);
  return tolerance > 0 ? `${showScore(high - tolerance)}, the maximum less the tolerance` : `the maximum, ${high}`;
}

function shortfall(context: CheckContext, { location, form, measure }: OracleRun, episode: Episode): Outcome {
  const { fault, actions, start } = episode;
  const [last, total] = [scoreOf(episode, "last"), scoreOf(episode, "sum")];
  const { detail, measured } = keepAsPlan(context, "oracle-max", episode);
  if (fault) {
    const message = `On seed ${start.seed}: ${fault.message}`;
    const finding = {
      at: fault.at ?? { file: location },
      message,
      fix: fault.fix ?? FIX,
      detail: fault.log || undefined,
    };
    return fail(finding, actions.length > 0 ? measured : {});
  }
  const earned =
    last === total ? showScore(last) : `${showScore(last)} on its last step and ${showScore(total)} in all`;
  const ending = actions.length > 0 ? ` Its last action was ${showValue(actions.at(-1))}.` : "";
  const message = isFinished(episode, form)
    ? `On seed ${start.seed} the oracle earned ${earned}, short of ${wanted(context)}.${ending}`
    : `On seed ${start.seed} the plan's actions did not reach \`done\` from the injected state, and earned ${earned}.`;
  const fix =
    form === "script" ? FIX : `${FIX} Make sure that reset takes \`injected_state\`: servers drop unknown keys.`;
  return fail(
    { at: { file: location }, message, fix, detail },
    { ...measured, measure, score: scoreOf(episode, measure) ?? null },
  );
}

function ignoredInjection(
  context: CheckContext,
  { control, episodes, measure, location }: OracleRun,
): Finding | undefined {
  if (!control || !episodes[0]) return undefined;
  const earned = scoreOf(episodes[0], measure) ?? -Infinity;
  const plain = control.actions.length === 0 ? control.results[0]?.reward : scoreOf(control, measure);
  if (typeof plain !== "number" || plain < earned - scaleOf(context.manifest).epsilon) return undefined;
  return {
    at: { file: location },
    message: `The injection proves nothing: the same run without it earns ${showScore(plain)} too.`,
    fix: "Let reset take `injected_state` (servers drop unknown keys), and give the plan actions that win only from it.",
  };
}

function trialProblem(context: CheckContext, trial: Trial): Finding | undefined {
  const { name, solution, verification } = trial;
  const problem = (message: string, fix: string): Finding => ({
    at: { file: SOLVE_SCRIPT },
    message: `In ${name}, the solution ${message}.`,
    fix,
    detail: outputOf(trial),
  });
  if (solution?.exitCode === null) {
    const seconds = taskOf(context).task.agent.timeoutSeconds;
    return problem(`did not end within ${seconds} s`, "Make the solution quicker, or raise [agent].timeout_sec.");
  }
  if (solution?.exitCode !== 0) {
    const fix =
      solution?.exitCode === 137
        ? "It was killed; it may need more than [environment].memory_mb."
        : "Fix the solution, which runs as the agent's user.";
    return problem(`exited with code ${solution?.exitCode}, and earned ${showScore(verification.reward)}`, fix);
  }
  if (reachesMaximum(verification.reward, scaleOf(context.manifest))) return undefined;
  return missingReward(trial) ?? problem(`earned ${verification.reward}, short of ${wanted(context)}`, FIX);
}

export const oracleMax = defineCheck({
  id: "semantic.oracle_max",
  dependsOn: ["runtime.startup"],
  async run(context) {
    const oracle = await oracleRun(context);
    if (!oracle) {
      return fail({
        at: context.package.placeOf("capabilities.oracle"),
        message: "There is no oracle, so nothing shows that the maximum can be earned.",
        fix: "Declare a script that plays well, like this one, or a solved state with `form: injected_state`.",
        detail: EXAMPLE,
      });
    }
    const { episodes, measure, form } = oracle;
    if (oracle.reached.length === 0) {
      const score = (episode: Episode): number =>
        (isFinished(episode, form) ? scoreOf(episode, measure) : undefined) ?? -Number.MAX_VALUE;
      return shortfall(
        context,
        oracle,
        episodes.reduce((worst, episode) => (score(episode) < score(worst) ? episode : worst)),
      );
    }
    const measured = {
      form,
      measure,
      seeds: episodes.map(({ start }) => start.seed),
      last_rewards: episodes.map((episode) => scoreOf(episode, "last")),
      sums: episodes.map((episode) => scoreOf(episode, "sum")),
    };
    const ignored = ignoredInjection(context, oracle);
    if (ignored) return fail(ignored, measured);
    const seeds = plural(episodes.length, "seed");
    return pass(`The oracle's ${MEASURE_NAMES[measure]} reached ${wanted(context)}, on ${seeds}.`, measured);
  },
  async runOnTask(context) {
    const trials = await oracleTrials(context);
    if (trials.length === 0) {
      return fail({
        at: { file: SOLVE_SCRIPT },
        message: "There is no oracle, so nothing shows that the maximum can be earned.",
        fix: "Add a script that solves the task.",
        detail: "#!/bin/bash\nsort /app/input.txt >/app/output.txt",
      });
    }
    const problems = trials.flatMap((trial) => trialProblem(context, trial) ?? []).slice(0, 1);
    return passUnless(problems, `The solution reached ${wanted(context)}, in two containers.`, {
      rewards: rewardsOf(trials),
    });
  },
});
