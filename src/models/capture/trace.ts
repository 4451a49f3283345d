import type { JsonObject } from "../../support/json.js";
import type { ChatMessage, ChatReply, ChatRequest, Tokens } from "../chat.js";

/** One answered model call. */
export interface Turn {
  request: ChatRequest;
  reply: ChatReply;
  /** The caller had left when the reply came. */
  abandoned?: boolean;
}

/** The reference's `TrainingTurn`, which refuses any other key. */
export interface TrainingTurn {
  node_id: string;
  prompt_token_ids: number[];
  completion_token_ids: number[];
  per_token_logps: number[];
  /** Over the prompt and the completion. */
  loss_mask: number[];
  request: JsonObject;
  response: JsonObject;
  metadata: { parent_id: string | null; role: Role };
}

export interface TrainingTrace {
  schema_version: 1;
  turns: TrainingTurn[];
}

/** Only the agent's own work is trained on: not a reply that it threw away, nor a side call such as for a title. */
export type Role = "agent" | "auxiliary" | "discarded";

const holdsAt = (whole: number[], part: number[], offset: number): boolean =>
  part.every((id, index) => whole[offset + index] === id);

const lengthOf = ({ promptIds, completionIds }: Tokens): number => promptIds.length + completionIds.length;

/** The index of each call's parent: the earlier call whose prompt and completion are the longest prefix of its prompt. */
export function linkByPrefix(calls: Tokens[]): (number | undefined)[] {
  return calls.map(({ promptIds }, child) => {
    let parent: number | undefined;
    let longest = 0;
    // Latest first, since that is nearly always the one, and shorter ones then need no comparing.
    for (const [index, call] of [...calls.slice(0, child).entries()].reverse()) {
      if (lengthOf(call) <= longest) continue;
      if (!holdsAt(promptIds, call.completionIds, call.promptIds.length) || !holdsAt(promptIds, call.promptIds, 0))
        continue;
      parent = index;
      longest = lengthOf(call);
    }
    return parent;
  });
}

const offersTools = ({ request }: Turn): boolean => Boolean(request.tools?.length);

function rolesOf(turns: Turn[], calls: Tokens[], parents: (number | undefined)[]): Role[] {
  const continued = new Set(parents);
  const prompts = calls.map(({ promptIds }) => promptIds.join());
  const continuedPrompts = new Set(prompts.filter((_, index) => continued.has(index)));
  const usesTools = turns.some(offersTools);
  // A call with no tools is the agent's if it leads to one that has them, or follows from one.
  const isMain = turns.map((turn) => !usesTools || offersTools(turn));
  for (const [child, parent] of [...parents.entries()].reverse()) {
    if (parent !== undefined && isMain[child]) isMain[parent] = true;
  }
  for (const [child, parent] of parents.entries()) if (parent !== undefined && isMain[parent]) isMain[child] = true;
  return turns.map(({ abandoned }, index) => {
    const wasRetried = !continued.has(index) && continuedPrompts.has(prompts[index] as string);
    return abandoned || wasRetried ? "discarded" : isMain[index] ? "agent" : "auxiliary";
  });
}

const nodeId = (index: number): string => `turn-${index}`;

/** The turns that carry tokens, as the reference's `TrainingTrace`. */
export function trainingTrace(all: readonly Turn[]): TrainingTrace {
  const turns = all.filter(({ reply }) => reply.tokens);
  const calls = turns.map(({ reply }) => reply.tokens as Tokens);
  // Nobody saw an abandoned reply, so nothing follows from it, even if a retry sampled the same tokens.
  const parents = linkByPrefix(
    calls.map((call, at) => (turns[at]?.abandoned ? { ...call, completionIds: [-1] } : call)),
  );
  const roles = rolesOf(turns, calls, parents);
  const entries = turns.map(({ request, reply }, index): TrainingTurn => {
    const { promptIds, completionIds, logprobs } = calls[index] as Tokens;
    const role = roles[index] as Role;
    const parent = parents[index];
    return {
      node_id: nodeId(index),
      prompt_token_ids: promptIds,
      completion_token_ids: completionIds,
      per_token_logps: logprobs.map((logprob) => logprob ?? 0),
      loss_mask: [
        ...promptIds.map(() => 0),
        ...logprobs.map((logprob) => Number(role === "agent" && logprob !== null)),
      ],
      request: { messages: request.messages, tools: request.tools ?? [] },
      response: { choices: [{ message: reply.message, finish_reason: reply.finishReason }] },
      metadata: { parent_id: parent === undefined ? null : nodeId(parent), role },
    };
  });
  return { schema_version: 1, turns: entries };
}

/** The calls whose replies the agent saw. If some have tools, those without are side calls, and are left out. */
export function mainTurns(turns: readonly Turn[]): Turn[] {
  const seen = turns.filter(({ abandoned }) => !abandoned);
  return seen.some(offersTools) ? seen.filter(offersTools) : seen;
}

/** The agent's main conversation: the longest that it held. */
export function conversationOf(turns: readonly Turn[]): ChatMessage[] {
  const longest = mainTurns(turns)
    .toSorted((a, b) => a.request.messages.length - b.request.messages.length)
    .at(-1);
  return longest ? [...longest.request.messages, longest.reply.message] : [];
}
