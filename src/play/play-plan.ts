import type { ReplayPlan } from "../package/manifest/plan.js";
import type { Episode } from "./episode.js";
import { isDone, RunningEpisode, replaying } from "./episode.js";
import type { ServedTarget } from "./target/served.js";
import type { Server } from "./target/servers.js";
import { orFault, WireFault } from "./wire/fault.js";

/** A server that serves one connection at a time may keep the next one waiting, without a word. */
const NEIGHBOUR_WAIT_MS = 3000;

/** Plays a finding's plan or a canary: after the episode that must come before it, and beside the one that must be open. */
export async function playPlan(target: ServedTarget, plan: ReplayPlan, { pastEnd = false } = {}): Promise<Episode> {
  const { before, beside, reset, actions } = plan;
  let episode: Episode = { start: reset, actions: [], results: [] };
  const work = async (server: Server): Promise<void> => {
    await using session = await target.connect(server);
    if (before) await new RunningEpisode(session, before.reset).playOut(replaying(before.actions));
    const own = new RunningEpisode(session, reset);
    episode = own.episode;
    await own.reset();
    const opened = beside && (await orFault(target.connect(server, { openingMs: NEIGHBOUR_WAIT_MS })));
    await using neighbour = opened instanceof WireFault ? undefined : opened;
    const theirs = beside && neighbour && new RunningEpisode(neighbour, beside.reset);
    const admitted = opened instanceof WireFault ? opened : await orFault(Promise.resolve(theirs?.reset()));
    if (admitted instanceof WireFault) {
      episode.fault = admitted;
      return;
    }
    await own.playOut(async ({ actions: { length } }) => {
      const other = beside?.actions[length];
      if (theirs && other && !isDone(theirs.episode)) await orFault(theirs.step(other));
      return actions[length];
    });
    for (const action of pastEnd && !episode.fault ? actions.slice(episode.actions.length) : []) await own.step(action);
  };
  // It needs a server too, and the only one is about to be held.
  await target.describe();
  const fault = await orFault(target.withServer(work));
  return fault instanceof WireFault ? { ...episode, fault } : episode;
}
