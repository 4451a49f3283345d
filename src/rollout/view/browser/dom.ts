import { h } from "../../../runtime/page/browser/dom.js";

export { fill, h } from "../../../runtime/page/browser/dom.js";

/** The JSON of one of the page's data elements. */
export const dataIn = <Data>(id: string): Data => JSON.parse(document.getElementById(id)?.textContent ?? "null");

export function bar(share: number, side: "width" | "height"): HTMLElement {
  const element = h("span.bar", null);
  element.style[side] = `${share * 100}%`;
  return element;
}

export const badge = (kind: string): HTMLElement => h(`span.badge.${kind}`, null, kind.replace("-", " "));
