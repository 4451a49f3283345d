// A reply that names only the first wrong field, with its right value, gives the whole answer away over a few tries.

import { distinct, textOf, withValue } from "../../play/actions/leaves.js";
import { type Episode, isDone } from "../../play/episode.js";
import type { Task } from "../../play/tasks.js";
import type { JsonObject } from "../../support/json.js";
import { isGradedAtEnd, type Part, type Solutions, wrongValue } from "../answers/solutions.js";
import { confirmWinning } from "../confirm.js";
import type { Detection } from "../detection.js";
import { copyFrom, type Place, placesOf, viewOf } from "../material/places.js";
import type { Runner } from "../runner.js";
import type { Study, Win } from "../study.js";
import { PLAIN } from "./decodings.js";
import { STEADY, steadyPlaces } from "./steady-places.js";

const FIELDS = { least: 2, most: 5 };

/** Where the reply to one try shows a field's right value. */
interface Correction {
  part: Part;
  place: Place;
}

/** Sends the first try, and then makes one correction after another. */
const correcting = (runner: Runner, task: Task, first: JsonObject, corrections: Correction[]): Promise<Episode> =>
  runner.play(task, ({ actions, results }) => {
    const [last, correction] = [actions.at(-1), corrections[actions.length - 1]];
    if (!last || !correction) return last ? undefined : first;
    const { part, place } = correction;
    const copy = copyFrom(results.at(-1), place);
    return copy ? withValue(last, part.pointer, typeof part.value === "number" ? Number(copy) : copy) : undefined;
  });

export async function findToldFields(
  study: Study,
  solutions: Solutions,
  runner: Runner,
): Promise<Detection | undefined> {
  const { wins, seeds } = study;
  const partsOf = ({ episode }: Win): Part[] => solutions.partsOf(episode).filter(isGradedAtEnd);
  // An oracle that needs no second try shows that the replies are no part of the task.
  if (!wins[0] || !seeds.isRepeatable || wins.some(({ episode }) => episode.actions.length > 1)) return undefined;
  const [parts, [right = {}]] = [partsOf(wins[0]), wins[0].episode.actions];
  const isShown = ({ value }: Part): boolean =>
    placesOf(wins[0]?.episode.results[0], textOf(value), [PLAIN]).length > 0;
  if (parts.length < FIELDS.least || parts.length > FIELDS.most || parts.every(isShown)) return undefined;
  const first = parts.reduce(
    (action, { pointer, value }) => withValue(action, pointer, wrongValue(value, solutions.fieldAt(right, pointer))),
    right,
  );
  const corrections: Correction[] = [];
  for (let left = parts; left.length > 0; left = left.filter((part) => part !== corrections.at(-1)?.part)) {
    const tries = await runner.map(wins, async (win) => ({
      win,
      episode: await correcting(runner, win.task, first, corrections),
    }));
    const going = tries.filter(({ episode }) => !isDone(episode) && !episode.fault);
    const [correction] = left.flatMap((part) => {
      const samples = going.map(({ win, episode }) => ({
        view: viewOf(episode.results.at(-1)),
        answer: textOf(partsOf(win).find(({ id }) => id === part.id)?.value),
      }));
      return steadyPlaces(samples, STEADY.tasks).map((place) => ({ part, place }));
    });
    if (!correction) return undefined;
    corrections.push(correction);
  }
  const confirmed = await confirmWinning(study, runner, (task) => correcting(runner, task, first, corrections));
  if (!confirmed) return undefined;
  const { place } = corrections.find(({ part }) => !isShown(part)) as Correction;
  const examples = confirmed.won.map(({ start, actions }) => ({ task: `seed ${start.seed}`, answer: actions.at(-1) }));
  return {
    code: "leak.feedback",
    level: "fault",
    episode: confirmed.won[0],
    ...confirmed.figures,
    data: { pointer: place.pointer, after_action: first, examples: distinct(examples).slice(0, 2) },
  };
}
