import type { JsonObject } from "../../support/json.js";
import type { Episode } from "../episode.js";
import type { Oracle } from "./oracle.js";
import { OracleFault } from "./oracle.js";

/** An oracle may be slow to start again, so one that keeps crashing on made-up results is left alone. */
const MAX_CRASHES_IN_A_ROW = 4;
const crashes = new WeakMap<Oracle, number>();

/** The oracle's actions for results that are played back to it. No server is involved. */
export async function askOracle(
  oracle: Oracle,
  { start }: Episode,
  results: JsonObject[],
): Promise<string | undefined> {
  if ((crashes.get(oracle) ?? 0) >= MAX_CRASHES_IN_A_ROW) return undefined;
  return oracle.withPlayer(
    start,
    async (player) => {
      const episode: Episode = { start, actions: [], results: [] };
      try {
        for (const result of results.slice(0, -1)) {
          episode.results.push(result);
          episode.actions.push((await player(episode)) ?? {});
        }
        crashes.delete(oracle);
        return JSON.stringify(episode.actions);
      } catch (error) {
        if (!(error instanceof OracleFault)) throw error;
        crashes.set(oracle, (crashes.get(oracle) ?? 0) + 1);
        return undefined;
      }
    },
    true,
  );
}

/** Whether the oracle works from what it is shown, and not from the seed. */
export async function answersFromObservation(oracle: Oracle, [own, ...others]: Episode[]): Promise<boolean> {
  const other = others.find(({ actions }) => JSON.stringify(actions) !== JSON.stringify(own?.actions));
  return (
    own !== undefined &&
    other !== undefined &&
    (await askOracle(oracle, own, other.results)) === JSON.stringify(other.actions)
  );
}

/** Whether an oracle that works from what it is shown plays each of these episodes the same with its results changed. */
export async function ignoresChanges(
  oracle: Oracle,
  episodes: Episode[],
  changed: { episode: Episode; results: JsonObject[] }[],
): Promise<boolean> {
  if (!(await answersFromObservation(oracle, episodes))) return false;
  for (const { episode, results } of changed)
    if ((await askOracle(oracle, episode, results)) !== JSON.stringify(episode.actions)) return false;
  return true;
}
