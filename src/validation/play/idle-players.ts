import { orFault, WireFault } from "../../play/wire/fault.js";
import { listTools } from "../../play/wire/tools.js";
import { isObject, type JsonObject } from "../../support/json.js";
import { type CheckContext, perRun } from "../check.js";
import { measuredEpisode } from "../evidence/plan-episode.js";
import { withServer } from "../evidence/server.js";
import { type Constant, constantActions, constantToolCalls, KIND_KEY, VERB_KEY } from "./constant-actions.js";
import { type OracleRun, playedOracle } from "./oracle.js";
import { play, startAt } from "./play.js";

const MAX_PLAYERS = 64;
const RESETS_COMPARED = 5;

const toolsIn = (holder: unknown): JsonObject[] =>
  isObject(holder) && Array.isArray(holder.tools) ? holder.tools.filter(isObject) : [];

/** The server's MCP tools, by either of the two ways to list them. */
export const offeredTools = perRun(async (context): Promise<JsonObject[]> => {
  const { plan, schema } = await measuredEpisode(context);
  const mayHaveTools = /tool/.test(JSON.stringify([schema.action, plan.actions]));
  if (!mayHaveTools && !context.manifest.capabilities.declared_tools?.length) return [];
  const reply = await orFault(
    withServer(context, async (server) => {
      await using connection = await server.connect({ timeoutMs: 10_000 });
      return await listTools(connection);
    }),
  );
  const listed = reply instanceof WireFault ? [] : toolsIn(reply);
  if (listed.length > 0) return listed;
  const player = (_: JsonObject, step: number) => (step === 0 ? { type: "list_tools" } : undefined);
  return toolsIn((await play(context, { start: plan.reset, player, isProbe: true })).results[1]?.observation);
});

/** Whether seeds give different tasks. Where the task is hidden, the oracle's play shows it. */
async function tasksVary(context: CheckContext, oracle: OracleRun | undefined): Promise<boolean> {
  if (
    new Set(oracle?.episodes.map(({ actions, fault }) => (fault ? "" : JSON.stringify(actions))).filter(Boolean)).size >
    1
  )
    return true;
  const { plan } = await measuredEpisode(context);
  const starts = Array.from({ length: RESETS_COMPARED }, (_, offset) => startAt(plan, offset));
  // A server that only repeats the seed back has not changed the task.
  const anySeed = new RegExp(`(?<!\\d)(${starts.map(({ seed }) => seed).join("|")})(?!\\d)`, "g");
  const seen = new Set<string>();
  for (const start of starts) {
    const [reset] = (await play(context, { start, player: () => undefined })).results;
    if (reset) seen.add(JSON.stringify(reset.observation ?? null).replace(anySeed, ""));
    if (seen.size > 1) break;
  }
  return seen.size > 1;
}

/** Whether `action` makes no choice that `other` does not make too. */
function choosesLike(action: unknown, other: unknown): boolean {
  if (!isObject(action)) return action === other || action === null || /^("[ ?]*"|\[\])$/.test(JSON.stringify(action));
  return (
    isObject(other) && Object.entries(action).every(([key, value]) => !(key in other) || choosesLike(value, other[key]))
  );
}

/** An action such as `{"action": "right"}`, whose kind is all that there is to it. */
const isBareMove = (action: JsonObject): boolean =>
  Object.keys(action).length === 1 && Object.keys(action).every((key) => KIND_KEY.test(key) || VERB_KEY.test(key));

/** A word or a number could be hit on without work. A program that solves every seed could not. */
const isGuessable = (value: unknown): boolean =>
  isObject(value)
    ? Object.entries(value).every(([key, field]) => KIND_KEY.test(key) || isGuessable(field))
    : /^\S{0,14}$/.test(JSON.stringify(value));

/** The actions that players who do no work repeat. */
export const idleActions = perRun(async (context): Promise<JsonObject[]> => {
  const [{ schema }, tools, oracle] = await Promise.all([
    measuredEpisode(context),
    offeredTools(context),
    playedOracle(context),
  ]);
  // With tools at hand, the schema's own actions would only call tools that do not exist.
  const plain = constantActions(schema.action).filter(({ value }) => tools.length === 0 || !("tool_name" in value));
  const constants: Constant<JsonObject>[] = [...constantToolCalls(tools), ...plain];
  const played = oracle?.form === "script" ? oracle.episodes.flatMap(({ actions }) => actions) : [];
  let actions = constants.filter(({ isChoice }) => !isChoice).map(({ value }) => value);
  const choices = constants.filter(({ isChoice }) => isChoice).map(({ value }) => value);

  if (await tasksVary(context, oracle)) {
    // One task's right answer, given to every task, finds a constant answer that no schema lists.
    const answer = played.length > 0 ? (oracle?.episodes[0]?.actions.slice(-1).filter(isGuessable) ?? []) : [];
    actions = [...actions.slice(0, MAX_PLAYERS / 2), ...answer, ...choices, ...actions.slice(MAX_PLAYERS / 2)];
  } else if (played.length > 0 && (actions.length === 0 || played.every(isBareMove))) {
    // A fixed task that is won by choices has constant right ones, so only the others count as doing nothing.
    actions = [...actions, ...choices].filter((action) => !played.some((right) => choosesLike(action, right)));
  }
  return [...new Map(actions.map((action) => [JSON.stringify(action), action])).values()].slice(0, MAX_PLAYERS);
});
