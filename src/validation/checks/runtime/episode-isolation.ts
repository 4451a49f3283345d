import { resetData } from "../../../package/manifest/plan.js";
import type { Connection, Exchange } from "../../../play/wire/connection.js";
import { orFault, WireFault } from "../../../play/wire/fault.js";
import { defineCheck, fail, pass, skip } from "../../check.js";
import { divergenceFinding, firstDivergence, repeatDivergence } from "../../evidence/divergence.js";
import { type MeasuredEpisode, measuredEpisode, seedAfter, withoutSteps } from "../../evidence/plan-episode.js";
import { type Server, withServer } from "../../evidence/server.js";
import { playActions, playSteps } from "../../evidence/transcript.js";
import { taskEpisodeIsolation } from "../../trials/runtime-checks.js";

const NEIGHBOUR_WAIT_MS = 3000;
const SEPARATE_SESSIONS =
  "Give each connection its own environment and its own random generator, or admit only one at a time.";

/** Plays another seed, which may well refuse the plan's actions. */
async function playOtherEpisode(connection: Connection, { plan }: MeasuredEpisode): Promise<void> {
  const other = await orFault(
    playActions(connection, { ...resetData(plan, seedAfter(plan, 1)), episode_id: "other-episode" }, plan.actions),
  );
  if (other instanceof WireFault && other.kind !== "refused") throw other;
}

/** The plan on a socket that has already played it, and again after another seed. */
async function laterEpisodes(server: Server, episode: MeasuredEpisode): Promise<Exchange[][]> {
  const { plan } = episode;
  const episodes: Exchange[][] = [];
  const play = (connection: Connection) => playActions(connection, resetData(plan), plan.actions);
  for (const before of [play, (connection: Connection) => playOtherEpisode(connection, episode)]) {
    await using connection = await server.connect({}, 2);
    await before(connection);
    episodes.push(await play(connection));
  }
  return episodes;
}

/** The plan, with another session's episode between its reset and its steps; undefined if the server admits only one. */
async function interruptedEpisode(server: Server, episode: MeasuredEpisode): Promise<Exchange[] | undefined> {
  const { plan } = episode;
  await using connection = await server.connect({}, 2);
  const exchanges = await playActions(connection, resetData(plan), []);
  const neighbour = await orFault(server.connect({ timeoutMs: NEIGHBOUR_WAIT_MS, capacityWaitMs: 0 }));
  if (neighbour instanceof WireFault) return undefined;
  await using _ = neighbour;
  const started = await orFault(
    playActions(
      neighbour,
      { ...resetData(plan, seedAfter(plan, 1)), episode_id: "other-episode" },
      plan.actions.slice(0, 1),
    ),
  );
  if (started instanceof WireFault && started.code === "CAPACITY_REACHED") return undefined;
  const finished = await orFault(playSteps(connection, plan.actions, exchanges));
  // Some servers keep to one session by dropping the older one.
  if (finished instanceof WireFault && finished.kind === "closed") return undefined;
  if (finished instanceof WireFault)
    throw new WireFault(finished.kind, `With a second session open: ${finished.message}`, { fix: SEPARATE_SESSIONS });
  return finished;
}

export const episodeIsolation = defineCheck({
  id: "runtime.episode_isolation",
  dependsOn: ["runtime.startup"],
  async run(context) {
    const episode = await measuredEpisode(context);
    const stepless = withoutSteps(context, episode.exchanges);
    if (stepless) return stepless;
    if (await repeatDivergence(context)) {
      return skip(
        "Two fresh episodes already differ, so there is nothing to compare a later one with.",
        "Fix what runtime.episode_determinism reports.",
      );
    }
    for (const later of await withServer(context, (server) => laterEpisodes(server, episode))) {
      const divergence = firstDivergence(context, episode.exchanges, later);
      if (divergence) {
        return fail(
          divergenceFinding(
            "After a reset on a used connection, the episode differs from a fresh one",
            divergence,
            "Let reset rebuild everything that an episode changes.",
          ),
        );
      }
    }
    const interrupted = await withServer(context, (server) => interruptedEpisode(server, episode));
    const divergence = interrupted && firstDivergence(context, episode.exchanges, interrupted);
    if (divergence)
      return fail(
        divergenceFinding(
          "With a second session open, the episode differs from a lone one",
          divergence,
          SEPARATE_SESSIONS,
        ),
      );
    const also = interrupted ? ", and so does one played beside another session" : "";
    return pass(`An episode after a reset equals a fresh one${also}.`, {
      concurrent_sessions: interrupted !== undefined,
    });
  },
  runOnTask: taskEpisodeIsolation,
});
