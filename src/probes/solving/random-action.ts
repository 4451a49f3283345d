import type { Field, Form } from "../../play/actions/forms.js";
import { textOf, withValue } from "../../play/actions/leaves.js";
import { randomValue } from "../../play/actions/random-value.js";
import type { Episode, Player } from "../../play/episode.js";
import type { Random } from "../../runtime/random.js";
import type { JsonObject } from "../../support/json.js";
import { asValueOf } from "../material/fills.js";
import { shownValues } from "./candidates.js";

/** Any action, with its values drawn from the schema, the vocabulary and what the agent is shown. */
export function randomAction(forms: Form[], vocabulary: string[], { results }: Episode, random: Random): JsonObject {
  let shown: string[] | undefined;
  const valueFor = (field: Field): unknown => {
    if (field.choices.length > 0) return random.pick(field.choices);
    shown ??= shownValues([results.at(-1)?.observation, results[0]?.observation]);
    const offered = [...field.hints.map(textOf), ...vocabulary];
    const commands = offered.length > 0 && shown.length > 0 ? [`${random.pick(offered)} ${random.pick(shown)}`] : [];
    const pools = [shown.slice(0, 12), shown, field.hints.map(textOf), offered, commands]
      .map((texts) => texts.map((text) => asValueOf(field, text)).filter((value) => value !== undefined))
      .filter(({ length }) => length > 0);
    return pools.length > 0 && (field.type === "text" || random.chance(0.6))
      ? random.pick(random.pick(pools))
      : randomValue(field.schema, random);
  };
  const { fixed, fields } = random.pick(forms);
  return fields.reduce((action, field) => withValue(action, field.pointer, valueFor(field)), fixed);
}

export const randomWalk =
  (forms: Form[], vocabulary: string[], steps: number, random: Random): Player =>
  (soFar) =>
    soFar.actions.length < steps ? randomAction(forms, vocabulary, soFar, random) : undefined;
