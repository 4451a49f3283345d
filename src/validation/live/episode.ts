import { formsOf } from "../../play/actions/forms.js";
import { simpleActions } from "../../play/actions/values.js";
import { DEFAULT_START } from "../../play/derive-plan.js";
import type { Exchange, Session, ToolListing } from "../../play/session/session.js";
import { nameOfExchange } from "../../play/session/session.js";
import { SocketSession } from "../../play/session/ws.js";
import { answered, ask, type Endpoint, objectIn, wireOptions } from "../../play/wire/endpoint.js";
import { isFull, orFault, WireFault } from "../../play/wire/fault.js";
import type { Finding } from "../../support/finding.js";
import { isObject, type JsonObject, showValue, tableAt } from "../../support/json.js";
import { retry } from "../../support/retry.js";
import { plural } from "../../support/text.js";
import { fail, type Outcome, pass, skip } from "../check.js";
import { transcriptOf } from "../evidence/artifacts.js";
import { stepsOf } from "../evidence/plan-episode.js";

import type { Transcript } from "../report.js";
import { quote, type Survey } from "./criteria.js";

const SEED = 0;
const MAX_STEPS = 5;
const MAX_ACTIONS = 8;
/** An episode may take this many times what one HTTP answer may. */
const PATIENCE = 12;

/** With no manifest to go by, only what every trainer relies on can be asked of a result. */
function malformed(exchange: Exchange): Finding[] {
  const { observation, reward = null, done } = exchange.data;
  const problems = [
    !isObject(observation) && `the observation is ${showValue(observation)}, not an object`,
    reward !== null && !Number.isFinite(reward) && `the reward is ${showValue(reward)}, not a finite number`,
    typeof done !== "boolean" && `done is ${showValue(done)}, not true or false`,
  ];
  const fix = 'Answer each reset and step with `{"observation": {…}, "reward": 0, "done": false}`.';
  return problems.flatMap((problem) =>
    problem ? { message: `At ${nameOfExchange(exchange)}, ${problem}.`, fix } : [],
  );
}

const firstMalformed = (exchanges: Exchange[]): Finding[] =>
  exchanges.map(malformed).find((findings) => findings.length > 0) ?? [];

const connectTo = (endpoint: Endpoint): Promise<Session> =>
  SocketSession.open(endpoint.url, { ...wireOptions(endpoint), timeoutMs: endpoint.timeoutMs * PATIENCE });

/** A server frees a slot a moment after its socket closes. */
function whileFull<T>({ timeoutMs, signal }: Endpoint, work: () => Promise<T>): Promise<T> {
  const until = Date.now() + timeoutMs;
  return retry(work, {
    shouldRetry: (error) => isFull(error) && Date.now() < until,
    firstPauseMs: 10,
    longestPauseMs: 1000,
    signal,
  });
}

/** None where they cannot be listed: the episode then shows what is wrong. */
async function toolsAt(endpoint: Endpoint): Promise<ToolListing["tools"]> {
  const list = async (): Promise<ToolListing["tools"]> => {
    await using connection = await connectTo(endpoint);
    return (await connection.tools())?.tools ?? [];
  };
  const tools = await orFault(whileFull(endpoint, list));
  return tools instanceof WireFault ? [] : tools;
}

/**
 * Repeats one action from a fresh reset; `exchanges` keeps what was played before any fault. A made-up action may well
 * be against the rules, so a refused step is returned, not thrown.
 */
async function play(
  endpoint: Endpoint,
  action: JsonObject | undefined,
  exchanges: Exchange[],
): Promise<{ declined?: WireFault }> {
  await using connection = await connectTo(endpoint);
  exchanges.push(await connection.reset({ seed: SEED }));
  await connection.state();
  while (action && exchanges.length <= MAX_STEPS && exchanges.at(-1)?.data.done !== true) {
    const step = await orFault(connection.step(action));
    if (!(step instanceof WireFault)) exchanges.push(step);
    else if (step.kind === "refused") return { declined: step };
    else throw step;
  }
  return {};
}

async function withoutSocket(endpoint: Endpoint, fault: WireFault): Promise<Outcome> {
  const reset = await ask(endpoint, "/reset", {});
  const seen = answered(reset) ? `POST /reset answered ${reset.status}` : `POST /reset failed: ${reset.failure}`;
  return fail({
    message: `The server is up, but speaks only HTTP: the upgrade to /ws was answered with ${fault.code} (${seen}). Plain HTTP keeps no state between calls, so trainers play episodes over /ws.`,
    detail: answered(reset) && reset.status !== 200 ? quote(reset) : undefined,
    fix: "Serve the WebSocket protocol at /ws, as the servers that `openenv init` makes do, and let any proxy pass it on.",
  });
}

function judgeFault(fault: WireFault, exchanges: Exchange[]): Outcome {
  if (fault.code === "CAPACITY_REACHED") {
    return skip(`The server has no free session. ${fault.message}`, "Try again later, or raise its limit of sessions.");
  }
  const fix = fault.kind === "timeout" ? "Find what the server waits for, or raise --timeout." : fault.fix;
  return fail([{ message: fault.message, fix }, ...firstMalformed(exchanges)]);
}

function judgePlay(exchanges: Exchange[], refusal: WireFault | undefined): Outcome {
  const problems = firstMalformed(exchanges);
  if (problems.length > 0) return fail(problems);
  const steps = stepsOf(exchanges).length;
  const { done, reward } = exchanges.at(-1)?.data ?? {};
  if (steps === 0 && !done) {
    return skip(
      `The reset works, but ${refusal ? `no action made from the schema was accepted. ${refusal.message}` : "no action could be made from the schema."}`,
      "Give the fields of the action schema defaults that the server accepts.",
    );
  }
  const ending = done ? "to its end" : "without reaching its end";
  return pass(
    `Played a reset and ${plural(steps, "step")} over /ws, ${ending}; the last reward was ${showValue(reward)}.`,
  );
}

/** Plays a short episode with the first action, of those that fit its schema, that the server accepts. */
export async function playEpisode(
  endpoint: Endpoint,
  { replies, mode }: Survey,
): Promise<{ outcome: Outcome; transcript: Transcript }> {
  const schema = objectIn(replies.schema).action;
  const tools = mode === "production" || /tool/.test(JSON.stringify(schema ?? "")) ? await toolsAt(endpoint) : [];
  const actions = simpleActions(formsOf({ schema: { action: schema }, tools }));
  let exchanges: Exchange[] = [];
  let refusal: WireFault | undefined;
  const ending = (outcome: Outcome) => {
    const sent = stepsOf(exchanges).map(({ request }) => tableAt(request.data));
    const episode = {
      start: { ...DEFAULT_START, seed: SEED },
      actions: sent,
      results: exchanges.map(({ data }) => data),
    };
    return { outcome, transcript: transcriptOf("constant action", episode) };
  };
  for (const action of actions.length > 0 ? actions.slice(0, MAX_ACTIONS) : [undefined]) {
    exchanges = [];
    const played = await orFault(whileFull(endpoint, () => play(endpoint, action, exchanges)));
    if (played instanceof WireFault) {
      if (mode === "production" && played.kind === "refused" && tools.length > 0) {
        return ending(
          pass(`In production mode the server plays no episode; it lists ${plural(tools.length, "tool")} over /ws.`),
        );
      }
      return ending(played.kind === "status" ? await withoutSocket(endpoint, played) : judgeFault(played, exchanges));
    }
    refusal ??= played.declined;
    if (!played.declined || exchanges.length > 1) break;
  }
  return ending(judgePlay(exchanges, refusal));
}
