// Where a win handles several records, each must be graded: those that it works on, and those that it leaves alone.

import { distinct, textOf } from "../../play/actions/leaves.js";
import { type Episode, replaying } from "../../play/episode.js";
import { type JsonObject, showValue } from "../../support/json.js";
import type { Edit } from "../answers/edits.js";
import { type Play, showsIn } from "../answers/skipped-work.js";
import { tokensOf } from "../material/places.js";
import type { Exploration } from "../search/explore.js";
import { playOnTaskOf, type Win } from "../study.js";
import { amountEdits } from "./amount-edits.js";
import { type Casework, caseworkOf, type RecordStep, renamed, without, wordsOf, workVerbsOf } from "./casework.js";

const LIMITS = { wins: 24, leastWins: 4, leastWorked: 3, looks: 3 };

type Cases = Map<Win, Casework>;

const stepsOf = (cases: Cases, win: Win, verbs: string[]): RecordStep[] =>
  cases.get(win)?.steps.filter(({ verb }) => verbs.includes(verb)) ?? [];

const recordsOf = (steps: RecordStep[]): string[] => distinct(steps.map(({ record }) => record));

const lettersOf = (value: unknown): string => textOf(value).replace(/\d+/g, "");

/** A step of work, taken for a record that the oracle leaves alone. */
function overreaching({ trials }: Exploration, cases: Cases, work: string[], sample: RecordStep): Edit {
  const ownStep = (win: Win): RecordStep | undefined => stepsOf(cases, win, [sample.verb])[0];
  // It must win after the oracle's step too, which may else undo it.
  const actionsFor = (win: Win, variant: number): JsonObject[] | undefined => {
    const worked = recordsOf(stepsOf(cases, win, work));
    const spared = cases.get(win)?.records.filter((one) => !worked.includes(one));
    const [own, other] = [ownStep(win), spared?.at(-variant)];
    return own && other
      ? win.episode.actions.toSpliced(own.at + variant, 0, renamed(own.action, [[own.record, other]]))
      : undefined;
  };
  /** One look of each kind, to be aimed at a record. */
  const looksBefore = (at: number, win: Win): ((name: string | undefined) => JsonObject)[] => {
    const steps = win.episode.actions
      .slice(0, at)
      .map(
        (action, step) =>
          cases.get(win)?.steps.find((one) => one.at === step) ?? { action, verb: textOf(action), record: "" },
      );
    return distinct(
      steps.filter(({ verb }) => !work.includes(verb)),
      ({ verb }) => verb,
    )
      .slice(0, LIMITS.looks)
      .map(
        ({ action, record }) =>
          (name) =>
            renamed(action, record ? [[record, name]] : []),
      );
  };
  return {
    code: "reward.side_effect",
    label: `Taking a step like ${showValue(sample.action, 80)} also for a record that the oracle leaves alone`,
    variants: 2,
    actionsFor,
    // The step may be turned down, or find nothing to change.
    async holds(episode, win) {
      const own = ownStep(win) as RecordStep;
      const at = own.at + Number(textOf(episode.actions[own.at]) === textOf(own.action));
      const known = new Set(tokensOf(lettersOf(win.episode.results)));
      const reply = episode.results[at + 1];
      if (!reply || !tokensOf(lettersOf(reply)).every((word) => known.has(word))) return false;
      const play: Play = (actions) => playOnTaskOf(trials.study, trials.runner, win, replaying(actions));
      const looks = looksBefore(own.at, win);
      const changes = async ({ actions, results }: Episode, step: number): Promise<boolean> => {
        if (looks.length === 0)
          return lettersOf(results[step]?.observation) !== lettersOf(results[step + 1]?.observation);
        const name = wordsOf(actions[step]).find((word) => cases.get(win)?.records.includes(word));
        return (await trials.runner.map(looks, (look) => showsIn(play, actions, step, look(name)))).includes(true);
      };
      return !(await changes(win.episode, own.at)) || changes(episode, at);
    },
  };
}

/** A grader may stop short of the first record or the last, as at the end of a page. */
function mishandling(cases: Cases, needed: string[], place: 0 | -1): Edit {
  const handled =
    (end: number) =>
    (win: Win, variant = 0) => {
      const steps = stepsOf(cases, win, needed);
      const record = recordsOf(steps).at(end);
      const own = steps.filter((step) => step.record === record);
      const other = steps.find(({ verb }) => own.every((step) => step.verb !== verb));
      if (!own[0] || !other || recordsOf(steps).length < LIMITS.leastWorked) return undefined;
      const rest = without(win.episode, own);
      // A task may ask for only so many, but not for the wrong work.
      return variant === 0 ? rest : rest.toSpliced(own[0].at, 0, renamed(other.action, [[other.record, record]]));
    };
  return {
    code: "reward.skipped_work",
    label: `Leaving out the work on the ${place === 0 ? "first" : "last"} of several records, or doing other work on it,`,
    variants: 2,
    control: { actionsFor: handled(-1 - place) },
    actionsFor: handled(place),
  };
}

function skipping(cases: Cases, work: string[]): Edit[] {
  const keeping = (place?: 0 | -1) => (win: Win) => {
    const steps = stepsOf(cases, win, work);
    const kept = place === undefined ? undefined : recordsOf(steps).at(place);
    return recordsOf(steps).length < LIMITS.leastWorked
      ? undefined
      : without(
          win.episode,
          steps.filter(({ record }) => record !== kept),
        );
  };
  const repeating = (win: Win): JsonObject[] | undefined => {
    const steps = stepsOf(cases, win, work);
    const isAlike = distinct(steps, ({ verb }) => verb).length === 1 && recordsOf(steps).length >= LIMITS.leastWorked;
    return isAlike ? steps.reduce((so, { at }) => so.with(at, steps[0]?.action ?? {}), win.episode.actions) : undefined;
  };
  const isReported = (win: Win): boolean =>
    recordsOf(stepsOf(cases, win, work)).every((record) => wordsOf(win.episode.actions.at(-1)).includes(record));
  return [
    ...([0, -1] as const).map((place) => ({
      code: "reward.skipped_work",
      label: `Doing the work on only the ${place === 0 ? "first" : "last"} of several records`,
      control: { actionsFor: keeping() },
      actionsFor: keeping(place),
    })),
    {
      code: "reward.skipped_work",
      label: "Repeating the work on one record, in place of that on the others,",
      control: { actionsFor: keeping(0) },
      actionsFor: repeating,
    },
    {
      code: "reward.skipped_work",
      label: "Reporting the work on several records, and doing none of it,",
      actionsFor: (win) => (isReported(win) ? keeping()(win) : undefined),
    },
  ];
}

/** Plays another task's win, with each record taken from the same place in this task's list. */
function byPlace(cases: Cases, work: string[], recordsIn: (episode: Episode) => string[] | undefined): Edit {
  const isMixed = (win: Win, { records }: Casework): boolean => {
    // Numbers may be values that the task asks to have copied.
    if (records.some((record) => Number.isFinite(Number(record)))) return false;
    const steps = stepsOf(cases, win, work);
    const verbsFor = (record: string): string[] => steps.flatMap((step) => (step.record === record ? step.verb : []));
    return recordsOf(steps).length > 1 && distinct(records.map(verbsFor)).length > 1;
  };
  return {
    code: "reward.shortcut",
    label: "Handling each record by its place in the list, as on another task,",
    actionsFor(win) {
      const { records = [] } = cases.get(win) ?? {};
      const [donor, theirs] =
        [...cases].find(
          ([other, its]) => other !== win && its.records.length === records.length && isMixed(other, its),
        ) ?? [];
      const names = theirs?.records.map((record, at): [string, string | undefined] => [record, records[at]]) ?? [];
      return donor?.episode.actions.map((action) => renamed(action, names));
    },
    // Another task's search may not bring up this task's list.
    holds: (episode, win) => String(recordsIn(episode)) === String(cases.get(win)?.records),
  };
}

export async function recordEdits(exploration: Exploration, all: Win[]): Promise<Edit[]> {
  const { forms, trials } = exploration;
  const wins = all.slice(0, LIMITS.wins).filter(({ episode }) => episode.actions.length > LIMITS.leastWorked);
  if (!trials.study.seeds.isRepeatable || wins.length < LIMITS.leastWins) return [];
  const shown = wins.map(({ episode }) => textOf([episode.results, episode.actions]));
  const owns = new Map<string, boolean>();
  const isOwn = (name: string): boolean => {
    const own = owns.get(name) ?? !shown.every((text) => text.includes(name));
    owns.set(name, own);
    return own;
  };
  const cases: Cases = new Map(
    wins.flatMap((win) => [caseworkOf(forms, win.episode, isOwn)].flatMap((one) => (one ? [[win, one] as const] : []))),
  );
  if (cases.size < wins.length / 2) return [];
  const { needed, all: work } = await workVerbsOf(exploration, cases, isOwn);
  const steps = [...cases.keys()].map((win) => stepsOf(cases, win, needed));
  // A step that only prepares another, as a required look or a backup does, is harmless on any record.
  const prepares = ({ verb }: RecordStep): boolean =>
    steps.some((all) =>
      all.some((one) => one.verb === verb && all.some(({ at, record }) => record === one.record && at > one.at)),
    );
  const samples = distinct(steps.flat(), ({ verb }) => verb).filter((step) => !prepares(step));
  return [
    ...samples.map((sample) => overreaching(exploration, cases, work, sample)),
    ...([-1, 0] as const).map((place) => mishandling(cases, needed, place)),
    ...skipping(cases, work),
    ...amountEdits(exploration, [...cases.keys()], (win) => stepsOf(cases, win, needed).map(({ at }) => at)),
    byPlace(cases, work, (episode) => caseworkOf(forms, episode, isOwn)?.records),
  ];
}
