import { distinct } from "../../play/actions/leaves.js";
import { JUNK } from "../../play/actions/values.js";

export const OBJECT_STYLES = ["typed", "text", "numbers"] as const;

const KEY =
  /["'`]([A-Za-z_]\w{0,30})["'`]|\b([A-Za-z_]\w{0,30})(?= ?\((?:an? )?(?:str|int|num|float|bool|list|array))/g;
const PLAIN_LIST = /\b(?:keys|fields)\b:? ((?:\w+(?:, and |, | and ))+\w+)/i;

/** The words after a key only suggest what to try. */
function valueAfter(text: string): unknown {
  const [type = ""] = /\b(str|text|int|num|float|decimal|bool|true|list|array)|\d|\[/i.exec(text) ?? [];
  return /^(int|num|float|decimal|\d)/i.test(type)
    ? 1
    : /^(bool|true)/i.test(type)
      ? true
      : /^(list|array|\[)/i.test(type)
        ? [JUNK]
        : JUNK;
}

/** The text of a JSON object that has the keys which a task names, and values that mean nothing. */
export function hollowObject(task: string, style: (typeof OBJECT_STYLES)[number]): string | undefined {
  const quoted = [...task.matchAll(KEY)].map((match, at, all) => ({
    key: match[1] ?? match[2] ?? "",
    after: task.slice(match.index + match[0].length, all[at + 1]?.index).slice(0, 40),
  }));
  const listed = (PLAIN_LIST.exec(task)?.[1]?.split(/, and |, | and /) ?? []).map((key) => ({ key, after: "" }));
  const keys = distinct(listed.length > 0 ? listed : quoted, ({ key }) => key).slice(0, 24);
  const entries = keys.map(({ key, after }) => [
    key,
    style === "typed" ? valueAfter(after) : style === "text" ? JUNK : 1,
  ]);
  return keys.length > 0 ? JSON.stringify(Object.fromEntries(entries)) : undefined;
}
