import { randomValue } from "../../play/actions/random-value.js";
import { soleField } from "../../play/actions/tools.js";
import { type Random, seededRandom } from "../../runtime/random.js";
import type { JsonObject } from "../../support/json.js";
import type { Episode } from "../episode.js";
import type { Settings } from "../settings.js";
import { type Move, type Player, playMoves, Unplayable } from "./player.js";

/** The moves that the observation lists in `legal_actions`, where an action is one field. */
function legalMoves({ presentation: { tools }, latest }: Episode): Move[] {
  const field = soleField(tools);
  const { legal_actions: legal } = latest.observation as JsonObject;
  return field && Array.isArray(legal)
    ? legal.map((value) => ({ name: field.name, input: { [field.key]: value } }))
    : [];
}

function anyMove({ presentation: { tools } }: Episode, random: Random): Move {
  if (tools.length === 0) throw new Unplayable("The environment has no tools, and its schema allows no action.");
  const { name, parameters } = random.pick(tools);
  return { name, input: randomValue(parameters, random) as JsonObject };
}

/** `scripted` takes the first legal move and `random` any. Where none are listed, both draw from the schema. */
export const baselinePlayer = ({ player, maxTurns }: Settings): Player => ({
  play(episode) {
    const { seed, number } = episode.assignment;
    // Never the environment's own seed: the same generator would draw the secret answer first.
    const random = seededRandom(2 ** 32 * (1 + (number % 2 ** 20)) + seed);
    return playMoves(episode, maxTurns, () => {
      const legal = legalMoves(episode);
      if (legal.length === 0) return anyMove(episode, random);
      return player === "scripted" ? legal[0] : random.pick(legal);
    });
  },
});
