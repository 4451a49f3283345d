import { scaleOf } from "../../play/scale.js";
import type { JsonObject } from "../../support/json.js";
import type { CheckContext } from "../check.js";
import { runtimePlan } from "../evidence/plan-episode.js";
import { type OracleRun, playedOracle } from "../play/oracle.js";
import { type Episode, isRefusal, type Start, timeBudget } from "../play/play.js";
import { scoreOf } from "../play/score.js";
import { likelySubmissions, type Slot, type Submission, submissionsOf } from "./answers.js";
import { type Copier, copiersOf, copy, isPlain, isSameAnswer, likelyCopiers } from "./copiers.js";
import { type Attempt, type Copycat, look, proveLeak } from "./copycat.js";
import { isFairPlace, standsAmongOptions } from "./fair-places.js";
import { type Source, sourcesOf } from "./sources.js";

const BUDGET_S = 60;
const MAX_BREAKAGES = 2;
const MAX_LUCKY_LOOKS = 2;
const TRIES = { perSubmission: 4, guessesPerSource: 60 };
/** A look that costs a step may cost some reward too, so a win need not be perfect. */
const WINNING_SHARE = 0.75;

export interface LeakSearch {
  leak?: { cat: Copycat; wins: Attempt[] } | undefined;
  /** How many ways of looking around gave something to look at. */
  views: number;
  /** Whether the oracle's answers were known, or only guessed at. */
  knewAnswers: boolean;
  isComplete: boolean;
}

/** What a source shows on the oracle's seed number `index`; undefined if the episode is over by then. */
type ViewAt = (index: number) => Promise<JsonObject | undefined>;

/** The copiers that give the oracle's answer on every seed, starting from the one numbered `from`. */
async function steadyCopiers({ answers }: Slot, viewAt: ViewAt, from: number): Promise<Copier[]> {
  let copiers = copiersOf(await viewAt(from), answers[from] ?? answers[0] ?? "");
  for (let index = from + 1; index < answers.length && copiers.length > 0; index++) {
    const view = await viewAt(index);
    if (view) copiers = copiers.filter((copier) => isSameAnswer(copy(view, copier), answers[index] ?? ""));
  }
  // Most decodings leave digits as they are, and so find a plain answer too.
  const plainAt = new Set(copiers.filter(isPlain).map(({ pointer }) => pointer));
  return copiers.filter((copier) => isPlain(copier) || !plainAt.has(copier.pointer));
}

/** The copycats that would have played as the oracle did, from a place where its answer should not stand. */
async function informedCopycats(
  source: Source,
  submission: Submission,
  viewAt: ViewAt,
  from: number,
): Promise<Copycat[]> {
  const firstView = await viewAt(from);
  const found: [Slot, Copier[]][] = [];
  for (const slot of submission.slots) {
    const copiers = await steadyCopiers(slot, viewAt, from);
    // Several marks lead to one sighting, and the first is the most telling.
    const perPlace = new Map<string, Copier>();
    for (const copier of copiers) {
      if (perPlace.has(copier.pointer) || isFairPlace(firstView, copier, await viewAt(from + 1))) continue;
      if (!(submission.isFixed && standsAmongOptions(firstView, copier))) perPlace.set(copier.pointer, copier);
    }
    if (perPlace.size > 0) found.push([slot, [...perPlace.values()]]);
    else if (submission.isFixed) return [];
  }
  const count = Math.min(TRIES.perSubmission, Math.max(0, ...found.map(([, copiers]) => copiers.length)));
  return Array.from({ length: count }, (_, index) => ({
    source,
    submission,
    copiers: found.map(([slot, copiers]) => [slot, copiers[index % copiers.length] as Copier]),
  }));
}

function guessingCopycats(
  source: Source,
  view: JsonObject,
  otherView: unknown,
  template: JsonObject | undefined,
): Copycat[] {
  const { $schema: _schema, $tools: _tools, $name: _name, $task, ...shown } = view;
  const copiers = likelyCopiers(source.listedTask ? { $task } : shown).filter(
    (copier) => !isFairPlace(view, copier, otherView),
  );
  return copiers
    .flatMap((copier) =>
      likelySubmissions(template ?? {}).map(
        (submission): Copycat => ({ source, submission, copiers: submission.slots.map((slot) => [slot, copier]) }),
      ),
    )
    .slice(0, TRIES.guessesPerSource);
}

function winJudge(context: CheckContext, oracle: OracleRun | undefined): (episode: Episode) => boolean {
  const { low, high } = scaleOf(context.manifest);
  const measures = oracle?.reached.length ? oracle.reached : (["last"] as const);
  const bar = low + WINNING_SHARE * (high - low);
  return (episode) =>
    episode.results.at(-1)?.done === true && measures.every((measure) => (scoreOf(episode, measure) ?? low) >= bar);
}

/** Looks for one fixed place that an agent could copy its answer from, and proves it by winning that way. */
export async function searchForLeak(context: CheckContext): Promise<LeakSearch> {
  const [oracle, sources] = await Promise.all([playedOracle(context), sourcesOf(context)]);
  const solved = oracle?.form === "script" && oracle.reached.length > 0 ? oracle.episodes : [];
  const submissions = submissionsOf(solved);
  const template = solved[0]?.actions.at(-1) ?? runtimePlan(context).actions.at(-1);
  const isWin = winJudge(context, oracle);
  const isOver = timeBudget(BUDGET_S);
  const search: LeakSearch = { views: 0, knewAnswers: solved.length > 0, isComplete: false };
  let breakages = 0;

  for (const source of sources) {
    if ((search.views > 0 && isOver()) || breakages >= MAX_BREAKAGES) return search;
    const looks: Promise<Attempt>[] = [];
    const lookAt = (index: number): Promise<Attempt> => {
      looks[index] ??= look(context, source, source.starts[index % source.starts.length] as Start);
      return looks[index];
    };
    const viewAt: ViewAt = async (index) => (await lookAt(index)).view;
    // A look that happens to be the right answer ends the episode, and another seed may show more.
    let from = 0;
    const isLucky = ({ view, episode }: Attempt): boolean => !view && isWin(episode);
    while (from < MAX_LUCKY_LOOKS && isLucky(await lookAt(from))) from++;
    const { view, episode } = await lookAt(from);
    if (episode.fault && !isRefusal(episode.fault)) breakages++;
    if (!view) continue;
    search.views++;

    const cats: Copycat[] = [];
    if (source.listedTask || solved.length === 0)
      cats.push(...guessingCopycats(source, view, await viewAt(from + 1), template));
    else for (const submission of submissions) cats.push(...(await informedCopycats(source, submission, viewAt, from)));
    for (const cat of cats) {
      const wins = await proveLeak(context, cat, isWin);
      if (wins) return { ...search, leak: { cat, wins }, isComplete: true };
      if (isOver()) return search;
    }
  }
  return { ...search, isComplete: true };
}
