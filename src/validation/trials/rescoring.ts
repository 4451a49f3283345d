import { runVerifier, type Verification } from "../../harbor/phases.js";
import { perRun } from "../check.js";

import { taskOf } from "./launch.js";
import { idleTrial, oracleTrials, paymentOf, type Trial } from "./trials.js";

const RESCORINGS = { usual: 4, least: 2 };
const BUDGET_S = 60;

export interface Rescored {
  trial: Trial;
  /** What each run of the verifier paid; the trial's own comes first. */
  payments: string[];
}

export interface Rescoring {
  all: Rescored[];
  /** A final state that was scored in more than one way. */
  flaky: Rescored | undefined;
}

/** The verifier, run again on the final states of the do-nothing trial and of the oracle's. */
export const taskRescoring = perRun(async (context): Promise<Rescoring> => {
  const [idle, oracles] = await Promise.all([idleTrial(context), oracleTrials(context)]);
  const until = Date.now() + BUDGET_S * 1000;
  const isOver = (): boolean => Date.now() > until;
  async function rescore(trial: Trial): Promise<Rescored> {
    const runs: Verification[] = [trial.verification];
    // A verifier that ran out of time would only be waited for again.
    while (runs.length <= (isOver() ? RESCORINGS.least : RESCORINGS.usual) && runs.at(-1)?.exitCode !== null) {
      runs.push(await runVerifier(trial.sandbox, taskOf(context), { signal: context.signal }));
    }
    return { trial, payments: runs.map(paymentOf) };
  }
  const all = await Promise.all([...oracles, idle].map(rescore));

  // Tests may use up the state that they score. Then the first run stands apart, but does so in every container.
  const changesAfterFirst = ({ payments }: Rescored): boolean => new Set(payments).size > 1;
  const ofOracle = all.slice(0, oracles.length);
  const flaky =
    all.find(({ payments }) => new Set(payments.slice(1)).size > 1) ??
    (new Set(ofOracle.map(({ payments }) => payments.slice(0, 2).join())).size > 1
      ? ofOracle.find(changesAfterFirst)
      : undefined);
  return { all, flaky };
});
