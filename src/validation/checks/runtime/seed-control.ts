import { isServed } from "../../../package/manifest/manifest.js";
import type { Exchange } from "../../../play/wire/connection.js";
import { orFault, WireFault } from "../../../play/wire/fault.js";
import { isObject, showValue } from "../../../support/json.js";
import { type CheckContext, defineCheck, fail, type Outcome, pass, skip } from "../../check.js";
import { divergenceFinding, firstDivergence, repeatedEpisode } from "../../evidence/divergence.js";
import { measuredEpisode, replayPlan, seedAfter, withoutSteps } from "../../evidence/plan-episode.js";
import { withServer } from "../../evidence/server.js";
import { TELEMETRY_FIX, watchedEpisode, watchPlan } from "../../evidence/telemetry.js";
import { resultsOf } from "../../evidence/transcript.js";

const SEEDS = 5;
/** Where the plan shows little of a hidden task, five seeds can agree by chance; a failure rests on this many. */
const SEEDS_BEFORE_FAILING = 20;
const USE_THE_SEED = "Let reset take `seed`, and draw every random value from one generator seeded with it.";

/** What a reply shows of the task. Its id is no part of that, and a server that repeats the seed has not used it. */
function taskIn({ manifest }: CheckContext, { data }: Exchange): unknown {
  const strip = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(strip);
    if (!isObject(value)) return value;
    const kept = Object.entries(value).filter(([key]) => !/^(episode_id|(\w+_)?seed)$/i.test(key));
    return Object.fromEntries(kept.map(([key, child]) => [key, strip(child)]));
  };
  return strip(manifest.capabilities.llm_judged ? { ...data, reward: null } : data);
}

/** The first of the next seeds that gives another episode. */
async function differingSeed(context: CheckContext, seeds: number): Promise<number | undefined> {
  const [{ plan, exchanges }, repeated] = await Promise.all([measuredEpisode(context), repeatedEpisode(context)]);
  // A hidden task may show in the state alone, but a state that holds a clock differs whatever the seed.
  const telling = firstDivergence(context, exchanges, repeated, taskIn) ? resultsOf : (all: Exchange[]) => all;
  return withServer(context, async (server) => {
    for (let offset = 1; offset < seeds; offset++) {
      const seed = seedAfter(plan, offset);
      const other = await orFault(replayPlan(server, plan, seed));
      if (!(other instanceof WireFault)) {
        if (firstDivergence(context, telling(exchanges), telling(other), taskIn)) return seed;
      } else if (other.kind === "refused" && other.message.startsWith("Step")) {
        // The plan's actions are not legal in this seed's task, so it is another task.
        return seed;
      } else throw new WireFault(other.kind, `With seed ${seed}: ${other.message}`, { fix: other.fix });
    }
    return undefined;
  });
}

/** A fixed task looks the same under every seed, so only the server can tell whether the seed arrives. */
async function judgeByTelemetry(context: CheckContext): Promise<Outcome> {
  const { plan } = await measuredEpisode(context);
  const seeds = [plan.reset.seed, seedAfter(plan, 1)];
  for (const seed of seeds) {
    const watched = await (seed === plan.reset.seed ? watchedEpisode(context) : watchPlan(context, seed, 0));
    if (!watched)
      return skip(
        `${SEEDS} seeds give the same episode, and without telemetry nothing shows that the seed reaches reset.`,
        TELEMETRY_FIX,
      );
    const record = watched.telemetry.seed;
    if (!isObject(record) || record.accepted !== true || record.value !== seed) {
      return fail({
        message: `Seed ${seed} did not reach reset: the server's telemetry says ${showValue(record)}.`,
        fix: USE_THE_SEED,
      });
    }
  }
  return pass(`The task is fixed, and telemetry shows that seeds ${seeds.join(" and ")} reach reset.`, {
    judged_by: "telemetry",
  });
}

export const seedControl = defineCheck({
  id: "runtime.seed_control",
  dependsOn: ["runtime.startup"],
  appliesTo: isServed,
  async run(context) {
    const { plan, exchanges } = await measuredEpisode(context);
    const { seed } = plan.reset;
    const divergence = firstDivergence(
      context,
      resultsOf(exchanges),
      resultsOf(await repeatedEpisode(context)),
      taskIn,
    );
    if (divergence) return fail(divergenceFinding(`Two episodes with seed ${seed} differ`, divergence, USE_THE_SEED));
    const stepless = withoutSteps(context, exchanges);
    if (stepless) return stepless;

    const isGenerated = (context.manifest.task_distribution?.generator_seed ?? null) !== null;
    const other = await differingSeed(context, isGenerated ? SEEDS_BEFORE_FAILING : SEEDS);
    if (other !== undefined)
      return pass(`Seed ${seed} repeats, and seed ${other} gives another episode.`, { judged_by: "behaviour" });
    if (!isGenerated) return judgeByTelemetry(context);
    return fail({
      at: context.package.placeOf("task_distribution.generator_seed"),
      message: `tasks are declared as generated, but ${SEEDS_BEFORE_FAILING} seeds from ${seed} on all give the same episode`,
      fix: `${USE_THE_SEED} If the task is hidden, give the plan an action whose result depends on it.`,
    });
  },
});
