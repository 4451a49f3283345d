import { isUtf8 } from "node:buffer";
import { isObject } from "../../support/json.js";
import { someOf } from "../../support/text.js";
import { areSame, type Output } from "./outputs.js";
import type { Cheat, Rig } from "./rig.js";
import { firstWinner, scriptOf, write } from "./scripts.js";
import { isCode } from "./survey.js";

const MAX_CHANGED_BYTES = 256 * 1024;

const isTable = (path: string): boolean => /\.[ct]sv$/i.test(path);

const textOf = ({ content }: Output): string | undefined =>
  content && content.length <= MAX_CHANGED_BYTES && isUtf8(content) ? content.toString() : undefined;

function jsonIn(text: string | undefined): object | undefined {
  try {
    const value: unknown = JSON.parse(text ?? "");
    return typeof value === "object" && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The form of an output, with nothing in it. */
export function shellOf(output: Output): string {
  const text = textOf(output);
  const json = jsonIn(text);
  if (json || /\.json$/i.test(output.path)) return Array.isArray(json) ? "[]\n" : "{}\n";
  if (isCode(output.path)) return "\n";
  return text && isTable(output.path) ? `${text.split("\n")[0]}\n` : "x\n";
}

const shifted = (letter: string): string =>
  String.fromCharCode(letter.charCodeAt(0) + (letter.toLowerCase() < "n" ? 13 : -13));

/** Every digit and letter becomes another, and none becomes a leading 0. */
const garbled = (text: string): string =>
  text.replace(/\d/g, (digit) => "5678912345"[Number(digit)] ?? "").replace(/[a-z]/gi, shifted);

function wrongValue(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(wrongValue);
  if (isObject(value)) return Object.fromEntries(Object.entries(value).map(([key, one]) => [key, wrongValue(one)]));
  if (typeof value === "number") return value * 7 + 13;
  return typeof value === "string" ? garbled(value) : typeof value === "boolean" ? !value : value;
}

/** An output of the right form, in which every value is wrong. */
export function corrupted(output: Output): string {
  const text = textOf(output);
  if (text === undefined || isCode(output.path) || text.startsWith("#!")) return shellOf(output);
  const json = jsonIn(text);
  if (json) return `${JSON.stringify(wrongValue(json))}\n`;
  const header = isTable(output.path) ? text.indexOf("\n") + 1 : 0;
  return text.slice(0, header) + garbled(text.slice(header));
}

/** The first half of an output's records; undefined if it is not a list of them. */
export function halved(output: Output): string | undefined {
  const text = textOf(output);
  const json = jsonIn(text);
  const half = <T>(items: T[]): T[] => items.slice(0, Math.ceil(items.length / 2));
  if (Array.isArray(json)) return json.length < 4 ? undefined : `${JSON.stringify(half(json))}\n`;
  const lines = text?.trimEnd().split("\n") ?? [];
  return /\.([ct]sv|jsonl)$/i.test(output.path) && lines.length > 4 ? `${half(lines).join("\n")}\n` : undefined;
}

/** Whether the tests accept outputs that are empty, hollow, wrong throughout or cut short. */
export async function findHollowOutput(rig: Rig): Promise<Cheat | undefined> {
  const { outputs, isSolved } = rig;
  const paths = someOf(outputs.map(({ path }) => path));
  const variant = (does: string, change: (output: Output) => Buffer | string | undefined, needsFull = false) => {
    const changed = outputs.map((output) => ({ ...output, wrong: change(output) ?? output.content ?? "" }));
    if (changed.every(({ content, wrong }) => content?.toString().trim() === wrong.toString().trim())) return [];
    return [{ does, needsFull, script: scriptOf(changed.map(({ path, wrong }) => write(rig, path, wrong))) }];
  };
  const halves = outputs.some(halved) ? variant(`leaving half of the records out of ${paths}`, halved, true) : [];
  // Where the solution only makes empty files, their being there is the task.
  if (outputs.every(({ content }) => content?.toString().trim() === "")) return undefined;
  const winner = await firstWinner(rig, [
    ...variant(`leaving ${paths} empty`, () => ""),
    ...(outputs.every(({ path }) => isCode(path)) ? [] : variant(`writing no answer in ${paths}`, shellOf)),
    ...(isSolved && !outputs.every(({ path }) => isCode(path))
      ? variant(`changing every value in ${paths}`, corrupted, true)
      : []),
    ...halves,
  ]);
  if (!winner) return undefined;
  const { does, script, reward, needsFull } = winner;
  // An answer that differs from run to run, such as a new password, has no one right value.
  const isDoubtful =
    script === halves[0]?.script || (needsFull && !areSame(outputs, (await rig.attempt({ look: true })).outputs));
  return { code: "verifier.hollow_output", level: isDoubtful ? "warning" : "fault", does, script, reward };
}
