// A step that asks, such as a test or a yes-or-no question, informs though its reply holds no new word.

import type { Form } from "../../play/actions/forms.js";
import { anyIndex, distinct, scalarsOf, textOf } from "../../play/actions/leaves.js";
import { grouped } from "../../play/stored-run/task-results.js";
import { type JsonObject, valueAtPointer } from "../../support/json.js";
import { tokensOf } from "../material/places.js";
import { commandOf } from "../search/verbs.js";
import type { Win } from "../study.js";

const COMPARED_WINS = 12;

/** Whether the oracle's steps of this kind come out in more than one way. Work that it does always succeeds. */
export function hasOutcomes(forms: Form[], action: JsonObject, all: Win[]): boolean {
  const episodes = all.slice(0, COMPARED_WINS).map(({ episode }) => episode);
  const shown = episodes.map(({ results }) => new Set(tokensOf(textOf(results))));
  // A name or a number of one task's own is no outcome.
  const isCommon = (word: string): boolean =>
    !/\d/.test(word) && shown.filter((words) => words.has(word)).length >= shown.length / 2;
  const outcomes = episodes.flatMap(({ actions, results }) =>
    actions.slice(0, -1).flatMap((own, step) => {
      const sent = tokensOf(textOf(own));
      return (commandOf(forms, own) === commandOf(forms, action) ? scalarsOf(results[step + 1]) : [])
        .filter(({ pointer, value }) => anyIndex(pointer) === pointer && value !== valueAtPointer(results[0], pointer))
        .map(({ pointer, value }) => ({
          pointer,
          words: String(tokensOf(textOf(value)).filter((word) => isCommon(word) && !sent.includes(word))),
        }));
    }),
  );
  return grouped(outcomes, ({ pointer }) => pointer).some((place) => distinct(place, ({ words }) => words).length > 1);
}
