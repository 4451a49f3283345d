import { $, h } from "./dom.js";
import { rounded, signOf } from "./rewards.js";
import { type Fields, valueView } from "./values.js";

const MOST_ENTRIES = 500;

export const failure = (message: unknown): HTMLElement => h("pre.failure", null, String(message));

/** Shows the newest entry whole, or from its start if it is too tall. */
export function revealNewest(): void {
  const list = $("transcript");
  list.scrollTop = (list.lastElementChild as HTMLElement | null)?.offsetTop ?? 0;
}

/** On a phone the button that was pressed may lie far below the transcript. */
export function revealTranscript(): void {
  // A page that has only just loaded must not scroll the page that frames it.
  if (document.hasFocus()) $("play").scrollIntoView({ block: "nearest" });
}

export function addEntry(title: string, sent: Fields, body: HTMLElement, { reward, done }: Fields = {}): void {
  const call = h(
    "div.call",
    null,
    h("b", null, title),
    Object.keys(sent).length > 0 && valueView(sent),
    typeof reward === "number" && h(`span.badge.${signOf(reward)}`, null, `reward ${rounded(reward)}`),
    done === true && h("span.badge", null, "done"),
  );
  const list = $("transcript");
  list.append(h("li", null, call, body));
  if (list.children.length > MOST_ENTRIES) list.firstElementChild?.remove();
  // An image has no height until it has loaded.
  for (const image of body.querySelectorAll("img")) image.onload = revealNewest;
  revealNewest();
  revealTranscript();
}
