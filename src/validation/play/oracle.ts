import { readText, UnreadableFile } from "../../package/files/read.js";
import { missingOracle } from "../../play/players/oracle-script.js";
import { reachesMaximum, scaleOf } from "../../play/scale.js";
import { isObject, type JsonObject } from "../../support/json.js";
import { mean } from "../../support/numbers.js";
import { type CheckContext, CheckEnded, declaredManifest, perRun, skip } from "../check.js";
import { runtimePlan } from "../evidence/plan-episode.js";
import { type Episode, isDone, type Match, play, startAt, timeBudget, toTranscript } from "./play.js";
import { type Measure, recordScores, rewardOf, scoreOf } from "./score.js";
import { stageOracleScript } from "./staged-oracle.js";

const SEEDS = 6;
const MIN_SEEDS = 3;
const BUDGET_S = 60;

export interface OracleRun {
  form: "script" | "injected_state";
  location: string;
  /** One for each seed. Only the last can have a fault. */
  episodes: Episode[];
  /** For an injected state: the same run without it. */
  control?: Episode | undefined;
  /** The measures on which it earns the maximum. */
  reached: Measure[];
  /** The first of those, or else the one that it does best on. */
  measure: Measure;
}

async function playScript(context: CheckContext, location: string): Promise<Episode[]> {
  const plan = runtimePlan(context);
  await using script = await stageOracleScript(context, location);
  const isOver = timeBudget(BUDGET_S);
  const episodes: Episode[] = [];
  let starting = script.begin(plan.reset.seed);
  for (let index = 0; index < SEEDS && !(index >= MIN_SEEDS && isOver()); index++) {
    const { player, end } = await starting;
    if (index + 1 < SEEDS) {
      // An interpreter takes longer to start than most episodes take to play.
      starting = script.begin(startAt(plan, index + 1).seed);
      starting.catch(() => {});
    }
    const episode = await play(context, { start: startAt(plan, index), player }).finally(end);
    episodes.push(episode);
    if (episode.fault) break;
  }
  return episodes;
}

function readState(context: CheckContext, location: string): JsonObject {
  const text = readText(context.package.root, location)?.text;
  if (text === undefined) throw missingOracle(context.package, location);
  try {
    const state: unknown = JSON.parse(text);
    if (isObject(state)) return state;
  } catch {
    // Reported below.
  }
  const fix = "Write there the solved state that reset takes as `injected_state`, or use `form: script`.";
  throw new UnreadableFile({ at: { file: location }, message: "the injected state is not one JSON object", fix });
}

/** Many servers put 0 on every reset, so on an unfinished episode it is no verdict. */
const isScored = (reset: JsonObject): boolean => rewardOf(reset) !== undefined && reset.reward !== 0;

async function playInjected(context: CheckContext, location: string): Promise<Pick<OracleRun, "episodes" | "control">> {
  const { reset, actions } = runtimePlan(context);
  const start = { ...reset, options: { ...reset.options, injected_state: readState(context, location) } };
  const player: Match["player"] = (result, step) => (step === 0 && isScored(result) ? undefined : actions[step]);
  const episode = await play(context, { start, player });
  const control = await play(context, { start: reset, player: (_, step) => episode.actions[step] });
  return { episodes: [episode], control };
}

/** Whether the episode came to an end that can be scored. */
export const isFinished = (episode: Episode, form: OracleRun["form"]): boolean =>
  !episode.fault && (isDone(episode) || (form === "injected_state" && episode.actions.length === 0));

/** The declared oracle, played once in a run; undefined if there is none. */
export const oracleRun = perRun(async (context): Promise<OracleRun | undefined> => {
  const manifest = declaredManifest(context);
  if (!manifest.capabilities.oracle) return undefined;
  const { form, location } = manifest.capabilities.oracle;
  const played =
    form === "script" ? { episodes: await playScript(context, location) } : await playInjected(context, location);
  const { episodes } = played;
  const scale = scaleOf(manifest);
  const scores = (measure: Measure): number[] => episodes.flatMap((episode) => scoreOf(episode, measure) ?? []);
  // A judge may vary within its declared bounds, so it is held to its mean.
  const least = (measure: Measure): number =>
    manifest.capabilities.llm_judged ? mean(scores(measure)) : Math.min(...scores(measure));
  const isWhole = episodes.every((episode) => isFinished(episode, form)) && scores("last").length === episodes.length;
  const reached = (["last", "sum"] as const).filter((measure) => isWhole && reachesMaximum(least(measure), scale));
  const measure = reached[0] ?? (mean(scores("sum")) > mean(scores("last")) ? "sum" : "last");

  recordScores(context, { name: "oracle", role: "oracle", scores: scores(measure) });
  for (const episode of episodes.slice(0, MIN_SEEDS)) {
    context.addArtifact(`transcripts/oracle-${episode.start.seed}.json`, toTranscript("oracle", episode));
  }
  return { form, location, ...played, reached, measure };
});

/** The oracle's run, if it could be played at all. What is wrong with it is `semantic.oracle_max`'s to report. */
export async function playedOracle(context: CheckContext): Promise<OracleRun | undefined> {
  const run = await oracleRun(context).catch((error) => {
    if (error instanceof UnreadableFile) return undefined;
    throw error;
  });
  const episodes = run?.episodes.filter(({ actions, fault }) => actions.length > 0 || !fault) ?? [];
  return run && episodes.length > 0 ? { ...run, episodes } : undefined;
}

export const needsOracle = (): CheckEnded =>
  new CheckEnded(
    skip("It needs an oracle that plays.", "Fix what semantic.oracle_max reports.", {
      blocked_by: "semantic.oracle_max",
    }),
  );
