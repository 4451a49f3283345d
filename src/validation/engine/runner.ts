import { isTask } from "../../package/manifest/manifest.js";
import { blockedBy, type Check, type CheckContext, type Outcome, skipFor } from "../check.js";
import { outcomeOf } from "../outcome-of.js";
import type { Selection } from "./selection.js";
import { waive } from "./waivers.js";

/** How long an interrupted check may take to let go. */
const INTERRUPT_GRACE_MS = 15_000;

/** It reports a failed build for every check that looks inside the image, so it runs then even if it was left out. */
const BUILD_CHECK = "static.reproducible_build";

export interface TimedOutcome extends Outcome {
  seconds: number;
}

export const INTERRUPTED = skipFor({
  code: "run.interrupted",
  message: "The run was interrupted before this check ended.",
  fix: "Run it again.",
});

const UNKNOWN_CHECK = skipFor({
  code: "run.unknown_check",
  message: "The policy lists this id, but no such check is known.",
  fix: "Correct the id, or pass the check in the library's `checks`.",
});

/** A skip passes on the first cause, so that the reader is sent to the root of a chain. */
function waitingFor(id: string, { status, findings, measured }: Outcome): Outcome {
  if (status !== "skip") return blockedBy(id);
  return { status, findings: findings.slice(0, 1), measured: { blocked_by: measured.blocked_by ?? id } };
}

/** Runs the wanted checks side by side, each after those that it depends on. One that does not apply is left out. */
export async function runChecks(
  { wanted, checks, waiversOf }: Selection,
  context: CheckContext,
  onSettled: () => void,
): Promise<Map<string, TimedOutcome>> {
  const { manifest, signal } = context;
  const outcomes = new Map<string, TimedOutcome>();
  const started = new Map<string, Promise<Outcome | undefined>>();
  const prerequisites = new Set([...checks.values()].flatMap(({ dependsOn = [] }) => dependsOn));

  async function attempt(check: Check): Promise<TimedOutcome> {
    // `run` meets the same failure, and reports it.
    if (!isTask(manifest)) check.prepare?.(context).catch(() => {});
    for (const id of check.dependsOn ?? []) {
      const outcome = await settle(id);
      if (outcome && outcome.status !== "pass" && !outcome.isPassable)
        return { ...waitingFor(id, outcome), seconds: 0 };
    }
    const began = performance.now();
    let outcome: Outcome;
    try {
      signal.throwIfAborted();
      outcome = await (isTask(manifest) && check.runOnTask ? check.runOnTask(context) : check.run(context));
      outcome = waive(check.id, outcome, waiversOf(context.package));
    } catch (error) {
      outcome = outcomeOf(error, prerequisites.has(check.id));
    }
    // Whatever a check saw while its containers were being removed proves nothing.
    return { ...(signal.aborted ? INTERRUPTED : outcome), seconds: (performance.now() - began) / 1000 };
  }

  async function run(id: string): Promise<Outcome | undefined> {
    const check = checks.get(id) ?? { id, run: () => UNKNOWN_CHECK };
    if (check.appliesTo?.(manifest, context.package) === false) return undefined;
    outcomes.set(id, { ...INTERRUPTED, seconds: 0 });
    const outcome = await attempt(check);
    outcomes.set(id, outcome);
    if (outcome.measured.blocked_by === BUILD_CHECK && id !== BUILD_CHECK) await settle(BUILD_CHECK);
    return outcome;
  }

  function settle(id: string): Promise<Outcome | undefined> {
    const running = started.get(id) ?? run(id);
    started.set(id, running);
    return running;
  }

  let timer: NodeJS.Timeout | undefined;
  let giveUp: () => void;
  const gaveUp = new Promise<void>((resolve) => {
    giveUp = resolve;
  });
  const startGrace = (): void => {
    timer = setTimeout(giveUp, INTERRUPT_GRACE_MS);
  };
  signal.addEventListener("abort", startGrace);
  try {
    await Promise.race([Promise.all(wanted.map((id) => settle(id).then(onSettled))), gaveUp]);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", startGrace);
  }
  return new Map(outcomes);
}
