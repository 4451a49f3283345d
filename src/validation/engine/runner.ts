import { UnreadableFile } from "../../package/files/read.js";
import { isTask } from "../../package/manifest/manifest.js";
import { messageOf, OpenEnvError } from "../../support/errors.js";
import { PackageFault, ProviderUnavailable, UnsupportedSpec } from "../../support/faults.js";
import { type Check, type CheckContext, CheckEnded, fail, type Outcome, skip } from "../check.js";
import type { Selection } from "./selection.js";

/** How long an interrupted check may take to let go. */
const INTERRUPT_GRACE_MS = 15_000;

export interface TimedOutcome extends Outcome {
  seconds: number;
}

export const errorOutcome = (message: string, fix?: string): Outcome => ({
  status: "error",
  findings: [{ message, fix }],
  measured: {},
});

export const INTERRUPTED = skip("The run was interrupted before this check ended.", "Run it again.");

/** Decides whose fault an exception is: the package's fails, the machine's skips or errs. */
function outcomeOf(error: unknown): Outcome {
  if (error instanceof CheckEnded) return error.outcome;
  if (error instanceof UnreadableFile) return fail(error.finding);
  if (error instanceof PackageFault)
    return fail({ message: error.message, fix: error.fix, at: error.at, detail: error.log || undefined });
  if (error instanceof ProviderUnavailable || error instanceof UnsupportedSpec) return skip(error.message, error.fix);
  if (error instanceof OpenEnvError) return errorOutcome(error.message, error.fix);
  const trace = process.env.OPENENV_DEBUG && error instanceof Error ? error.stack : undefined;
  return errorOutcome(
    `The check broke: ${trace ?? messageOf(error)}`,
    "This is no fault of the package. Set OPENENV_DEBUG=1 to see where.",
  );
}

/** A skip passes on the first cause, so that the reader is sent to the root of a chain. */
function blockedBy(id: string, { status, findings, measured }: Outcome): Outcome {
  if (status === "skip")
    return { status, findings: findings.slice(0, 1), measured: { blocked_by: measured.blocked_by ?? id } };
  return skip(`It needs ${id} to pass.`, undefined, { blocked_by: id });
}

/** Runs the wanted checks side by side, each after those that it depends on. One that does not apply is left out. */
export async function runChecks(
  { wanted, checks }: Selection,
  context: CheckContext,
  onSettled: () => void,
): Promise<Map<string, TimedOutcome>> {
  const { manifest, signal } = context;
  const outcomes = new Map<string, TimedOutcome>();
  const started = new Map<string, Promise<Outcome | undefined>>();

  async function attempt(check: Check): Promise<TimedOutcome> {
    for (const id of check.dependsOn ?? []) {
      const outcome = await settle(id);
      if (outcome && outcome.status !== "pass") return { ...blockedBy(id, outcome), seconds: 0 };
    }
    const began = performance.now();
    let outcome: Outcome;
    try {
      signal.throwIfAborted();
      outcome = await (isTask(manifest) && check.runOnTask ? check.runOnTask(context) : check.run(context));
    } catch (error) {
      outcome = outcomeOf(error);
    }
    // Whatever a check saw while its containers were being removed proves nothing.
    return { ...(signal.aborted ? INTERRUPTED : outcome), seconds: (performance.now() - began) / 1000 };
  }

  async function run(id: string): Promise<Outcome | undefined> {
    const check = checks.get(id) ?? { id, run: () => skip("No check with this id is known.", "Pass one in `checks`.") };
    if (check.appliesTo?.(manifest, context.package) === false) return undefined;
    outcomes.set(id, { ...INTERRUPTED, seconds: 0 });
    const outcome = await attempt(check);
    outcomes.set(id, outcome);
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
