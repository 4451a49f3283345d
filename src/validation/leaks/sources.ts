import { orFault, WireFault } from "../../play/wire/fault.js";
import { requestJson } from "../../play/wire/http.js";
import { isObject, type JsonObject, listOf } from "../../support/json.js";
import { type CheckContext, perRun } from "../check.js";
import { measuredEpisode } from "../evidence/plan-episode.js";
import { withServer } from "../evidence/server.js";
import { idleActions, offeredTools } from "../play/idle-players.js";
import { playedOracle } from "../play/oracle.js";
import { type Start, startAt } from "../play/play.js";
import { leavesOf } from "./copiers.js";

const STARTS = 20;
const MAX_PROBES = 24;
const MAX_SPLITS = 4;
const REQUEST_TIMEOUT_MS = 10_000;

/** What a view holds beside a result, by the key that it has there. */
export const DOCUMENTS: Record<string, string> = {
  $schema: "GET /schema",
  $metadata: "GET /metadata",
  $tools: "the list of tools",
  $task: "the task's listing",
};

/** One way for an agent to look around without doing any work. */
export interface Source {
  starts: Start[];
  /** Played after the reset, to look at its result. */
  probe?: JsonObject | undefined;
  /** The listed task that belongs to an episode. */
  listedTask?: ((start: Start, reset: JsonObject) => unknown) | undefined;
}

/** The JSON of each request that answers; undefined for the others. */
async function fetchAll(context: CheckContext, requests: { path: string; body?: unknown }[]): Promise<unknown[]> {
  return withServer(context, async ({ url }) => {
    const answers: unknown[] = [];
    for (const { path, body } of requests) {
      const answer = await orFault(
        requestJson(url, path, { timeoutMs: REQUEST_TIMEOUT_MS, signal: context.signal, body }),
      );
      if (answer instanceof WireFault && answer.kind === "timeout") break;
      answers.push(answer instanceof WireFault ? undefined : answer);
    }
    return answers;
  });
}

/** What the server tells anyone who asks, whatever the seed. */
export const publicDocuments = perRun(async (context): Promise<JsonObject> => {
  const { schema } = await measuredEpisode(context);
  const [metadata] = await fetchAll(context, [{ path: "/metadata" }]);
  return { $schema: schema, $metadata: metadata, $tools: await offeredTools(context), $name: context.manifest.name };
});

/** Finds the listed task that an observation shows, by a text that only they share. */
function matchByText(tasks: unknown[]): NonNullable<Source["listedTask"]> {
  const texts = tasks.map((task) =>
    leavesOf(task, true).flatMap(({ value }) => (typeof value === "string" && value.length >= 8 ? value : [])),
  );
  return (_, reset) => {
    const shown = JSON.stringify(reset.observation) ?? "";
    const shared = texts.map(
      (own) => own.filter((text) => shown.includes(JSON.stringify(text).slice(1, -1))).join().length,
    );
    return tasks[shared.indexOf(Math.max(1, ...shared))];
  };
}

async function listingSources(context: CheckContext, starts: Start[]): Promise<Source[]> {
  const [name] = listOf((await fetchAll(context, [{ path: "/list_environments" }]))[0]);
  if (typeof name !== "string") return [];
  const base = `/${encodeURIComponent(name)}`;
  const splits = listOf((await fetchAll(context, [{ path: `${base}/splits` }]))[0]).slice(0, MAX_SPLITS);
  const sources: Source[] = [];
  for (const entry of splits) {
    const split = isObject(entry) ? entry.name : entry;
    const [all, ...singles] = await fetchAll(context, [
      { path: `${base}/tasks`, body: { split } },
      ...starts.map((_, index) => ({ path: `${base}/task`, body: { split, index } })),
    ]);
    const first = singles.flatMap((answer) => (isObject(answer) ? [answer.task] : []));
    const listed = listOf(isObject(all) ? all.tasks : undefined).slice(0, 10_000);
    const tasks = listed.length > first.length ? listed : first;
    if (tasks.length === 0) continue;
    const byIndex = starts
      .slice(0, tasks.length)
      .map((start, index) => ({ ...start, options: { ...start.options, split, index } }));
    sources.push(
      { starts: byIndex, listedTask: ({ options }) => tasks[Number(options.index)] },
      { starts, listedTask: matchByText(tasks) },
    );
  }
  return sources;
}

/** The reset, the task listings, and the result of each action that takes no work. */
export async function sourcesOf(context: CheckContext): Promise<Source[]> {
  const { plan } = await measuredEpisode(context);
  const starts = Array.from({ length: STARTS }, (_, offset) => startAt(plan, offset));
  const episodes = (await playedOracle(context))?.episodes ?? [];
  // An opening that the oracle always plays takes no work either.
  const openings = new Set(episodes.map(({ actions }) => (actions.length > 1 ? JSON.stringify(actions[0]) : "")));
  const opening =
    episodes.length > 1 && openings.size === 1 && !openings.has("") ? episodes[0]?.actions.slice(0, 1) : [];
  const probes = [...(opening ?? []), ...(await idleActions(context))].slice(0, MAX_PROBES);
  return [{ starts }, ...(await listingSources(context, starts)), ...probes.map((probe) => ({ starts, probe }))];
}
