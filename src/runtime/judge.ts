import { messageOf } from "./errors.js";
import type { JudgeOptions, ScoredStep } from "./rubric-types.js";
import { quote } from "./values.js";

const NUMBER = String.raw`[-−]?(?:\d+(?:[.,]\d+)?|\.\d+)`;
const SCORE = String.raw`(?<![\w.,/-])(${NUMBER})(?:\s?(%)|\s?(?:/|out of)\s?(${NUMBER}))?(?![\w/]|[.,-]\d)`;
const LABEL = String.raw`\b(?:score|rating|grade)\b(?:\s?\([^()]{0,30}\))?(?:\s(?:is|of))?[\s:=*"'>[]{0,8}`;
const LABELLED_SCORE = new RegExp(LABEL + SCORE, "gi");
const ANY_SCORE = new RegExp(SCORE, "gi");

const numberOf = (text: string): number => Number(text.replace("−", "-").replace(",", "."));

function fractionOf([, value = "", percent, top]: RegExpMatchArray, outOf: number): number {
  return numberOf(value) / (percent ? 100 : top ? numberOf(top) : outOf);
}

/**
 * Reads a judge's answer as a score from 0 to 1: the last labelled score, or else the only fraction, or else the only
 * number. Anything less clear is an error, since a guess would be trained on.
 */
export function readScore(answer: string, outOf = 1): number {
  const verdict = (answer.split("</think>").at(-1) as string).replace(/\s+/g, " ");
  const numbers = [...verdict.matchAll(ANY_SCORE)];
  const fractions = numbers.filter(([, , percent, top]) => percent || top);
  const candidates = [[...verdict.matchAll(LABELLED_SCORE)].slice(-1), fractions, numbers].find(
    ({ length }) => length > 0,
  );
  const [score, ...others] = new Set(candidates?.map((match) => fractionOf(match, outOf)));
  if (score === undefined || others.length > 0) {
    throw new Error(`The judge's answer holds no single score: ${quote(verdict)}. Ask it to end with "Score: N/10".`);
  }
  if (!(score >= 0 && score <= 1)) {
    throw new Error(`The judge's score is off its scale: ${quote(verdict)}. Set outOf to the scale that you ask for.`);
  }
  return score;
}

/** Checked here, since `fetch` would quote what it refuses, and a step's error goes to the agent. */
function modelServer({
  baseUrl = process.env.OPENAI_BASE_URL,
  apiKey = process.env.OPENAI_API_KEY,
}: JudgeOptions<ScoredStep>) {
  if (!baseUrl) throw new Error("The judge has no model server. Give it a baseUrl, or set OPENAI_BASE_URL.");
  const url = URL.canParse(baseUrl) ? new URL(baseUrl) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new Error("The judge's baseUrl must be an http or https address, with no login. Give the key as apiKey.");
  }
  const key = apiKey?.trim() ?? "";
  if (/[^!-~]/.test(key)) throw new Error("The judge's key holds a space or a stray character. Copy it again.");
  return { address: `${url.href.replace(/\/+$/, "")}/chat/completions`, key };
}

/** Judges whose model has refused the default temperature. */
const takesNoTemperature = new WeakSet<object>();

async function complete(options: JudgeOptions<ScoredStep>, prompt: string, signal: AbortSignal): Promise<string> {
  const { model } = options;
  if (typeof model === "function") return model(prompt, signal);
  const { address, key } = modelServer(options);
  const { temperature = takesNoTemperature.has(options) ? null : 0 } = options;
  const response = await fetch(address, {
    method: "POST",
    headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
    body: JSON.stringify({
      model,
      temperature: temperature ?? undefined,
      messages: [{ role: "user", content: prompt }],
    }),
    signal,
  }).catch((cause: Error) => {
    throw new Error(`The judge's model server cannot be reached: ${messageOf(cause.cause ?? cause)}`, { cause });
  });
  if (!response.ok) {
    const body = await response.text();
    const sentDefault = options.temperature === undefined && temperature !== null;
    if (sentDefault && response.status === 400 && /temperature/i.test(body)) {
      takesNoTemperature.add(options);
      return complete(options, prompt, signal);
    }
    // The body may quote the key or the prompt, so it goes to the log as the cause and not to the caller.
    const cause = key ? body.replaceAll(key, "[redacted]") : body;
    throw new Error(`The judge's model server answered ${response.status}.`, { cause });
  }
  const reply = (await response.json()) as { choices?: { message?: { content?: string } }[] };
  return reply.choices?.[0]?.message?.content ?? "";
}

export async function askJudge(options: JudgeOptions<ScoredStep>, step: ScoredStep): Promise<number> {
  return readScore(await complete(options, options.prompt(step), step.signal), options.outOf);
}
