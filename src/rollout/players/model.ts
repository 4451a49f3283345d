import type { Turn } from "../../models/capture/trace.js";
import { argumentsOf, type ChatMessage, type ChatModel, textOf } from "../../models/chat.js";
import type { Episode } from "../episode.js";
import type { Settings } from "../settings.js";
import { callForText, chatTool } from "../tools.js";
import type { Player } from "./player.js";

const SYSTEM_PROMPT =
  "You act in an environment through tools. Read what it shows you, then call one tool. Go on until the task is done.";

/** Carries out a reply. Returns false if it holds nothing to do. */
async function act(episode: Episode, { content, tool_calls: calls = [] }: ChatMessage): Promise<boolean> {
  for (const call of calls) {
    const { name } = call.function;
    const { text } = await episode.call(name, argumentsOf(call));
    episode.messages.push({ role: "tool", tool_call_id: call.id, name, content: text });
  }
  if (calls.length > 0) return true;
  const spoken = callForText(episode.presentation.tools, textOf(content));
  if (!spoken) return false;
  episode.messages.push({ role: "user", content: (await episode.call(spoken.name, spoken.input)).text });
  return true;
}

/** A model in our own loop. As in the reference, the stored messages leave out the system prompt. */
export const modelPlayer = (model: ChatModel, settings: Settings): Player => ({
  async play(episode) {
    const { systemPrompt = SYSTEM_PROMPT, temperature, maxTokens: max_tokens, maxTurns } = settings;
    const system = systemPrompt ? [{ role: "system", content: systemPrompt }] : [];
    const tools = episode.presentation.tools.map(chatTool);
    const calls: Turn[] = [];
    episode.modelCalls = calls;
    while (!episode.done && episode.turns < maxTurns) {
      const request = { messages: [...system, ...episode.messages], tools, temperature, max_tokens };
      const reply = await model(request, episode.signal);
      calls.push({ request, reply });
      episode.turns++;
      episode.messages.push(reply.message);
      if (await act(episode, reply.message)) continue;
      episode.truncated = reply.finishReason === "length";
      return;
    }
    episode.truncated = !episode.done;
  },
});
