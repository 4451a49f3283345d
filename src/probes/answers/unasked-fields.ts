// A value that some tasks need, and that the oracle leaves out of like actions on others, is wrong on those.

import { distinct, isProse, leavesOf, textOf, withValue } from "../../play/actions/leaves.js";
import type { JsonObject } from "../../support/json.js";
import { valueAtPointer } from "../../support/json.js";
import { closed, isSurrounding, opened } from "../material/embedded.js";
import type { Win } from "../study.js";
import type { Edit } from "./edits.js";

const MAX_FIELDS = 4;

const lastOf = ({ episode }: Win): JsonObject => opened(episode.actions.at(-1) ?? {});

const pointersOf = (action: JsonObject): string[] =>
  leavesOf(action, false).flatMap(({ pointer }) => (isSurrounding(pointer) ? [] : pointer));

/** Adds such a value from another task. It must be graded there, so leaving it out is the control. */
export function unaskedEdits(wins: Win[]): Edit[] {
  const lasts = wins.map(lastOf);
  const optional = distinct(lasts.flatMap(pointersOf)).filter((pointer) =>
    lasts.some((last) => valueAtPointer(last, pointer) === undefined),
  );
  return optional.slice(0, MAX_FIELDS).flatMap((pointer): Edit[] => {
    const having = wins.filter((win) => valueAtPointer(lastOf(win), pointer) !== undefined);
    const without = (win: Win): JsonObject => withValue(lastOf(win), pointer, undefined);
    const values = distinct(having.map((win) => valueAtPointer(lastOf(win), pointer)));
    const [donor] = having;
    if (!donor || values.some(isProse)) return [];
    // What all that have it share, such as the name of a tool, makes an action a like one.
    const shared = leavesOf(without(donor), false).filter((leaf) =>
      having.every((win) => textOf(valueAtPointer(lastOf(win), leaf.pointer)) === textOf(leaf.value)),
    );
    const isAlike = (last: JsonObject): boolean =>
      String(pointersOf(last).sort()) === String(pointersOf(without(donor)).sort()) &&
      shared.every((leaf) => textOf(valueAtPointer(last, leaf.pointer)) === textOf(leaf.value));
    return [
      {
        code: "reward.near_miss",
        label: `Adding another task's ${pointer.replace("/$value", "")}, which this one does not ask for,`,
        // One value may be the default.
        variants: Math.min(values.length, 2),
        control: { win: donor, actionsFor: (win) => win.episode.actions.with(-1, closed(without(win))) },
        actionsFor: (win, variant) =>
          isAlike(lastOf(win))
            ? win.episode.actions.with(-1, closed(withValue(lastOf(win), pointer, values[variant])))
            : undefined,
      },
    ];
  });
}
