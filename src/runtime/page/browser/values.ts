// An action or an observation for reading: text with its line breaks, images as images, and the rest as JSON.

import { h } from "./dom.js";

const LIMITS = { text: 20_000, inline: 60, items: 200, depth: 8 };
/** A repeated value is folded away from this many characters on. */
const FOLD_FROM = 120;
/** How each format's first bytes look in base64. */
const IMAGE_STARTS = { iVBORw0KGgo: "png", "/9j/": "jpeg", R0lGOD: "gif", UklGR: "webp" };
const SMALLEST_IMAGE = 40;

export type Fields = Record<string, unknown>;

export const isObject = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const textOf = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value ?? null));

const textView = (text: string): HTMLElement =>
  h("pre", null, text.length > LIMITS.text ? `${text.slice(0, LIMITS.text)}… (${text.length} characters)` : text);

function imageView(text: string): HTMLElement | undefined {
  const encoded = text.replace(/^data:image\/[\w+.-]+;base64,/, "");
  const type = Object.entries(IMAGE_STARTS).find(([start]) => encoded.startsWith(start))?.[1];
  if (!type || encoded.length < SMALLEST_IMAGE || /[^A-Za-z0-9+/=\r\n]/.test(encoded)) return undefined;
  return h("img", { alt: `${type.toUpperCase()} image`, src: `data:image/${type};base64,${encoded}` });
}

const folded = (label: string, content: HTMLElement): HTMLElement =>
  h("details", null, h("summary", null, label), content);

/** A prompt that comes with every step, or a log that grows, would push what is new out of view. */
function changedText(text: string, before: unknown): HTMLElement {
  if (typeof before !== "string" || before.length < FOLD_FROM || !text.startsWith(before)) return textView(text);
  if (text === before) return folded("as before", textView(text));
  const cut = text.lastIndexOf("\n", before.length);
  if (cut < FOLD_FROM) return textView(text);
  return h("div", null, folded("earlier lines", textView(text.slice(0, cut))), textView(text.slice(cut + 1)));
}

const holdsText = (value: unknown): boolean =>
  typeof value === "string" || isObject(value) || (Array.isArray(value) && value.some(holdsText));

const isShort = (text: string): boolean => text.length <= LIMITS.inline && !text.includes("\n");

const rest = (count: number): HTMLElement | false =>
  count > LIMITS.items && textView(`(${count - LIMITS.items} more are not shown)`);

function listView(items: unknown[], before: unknown, depth: number): HTMLElement {
  // A grid of numbers gets a line for each row.
  if (!holdsText(items)) return textView(items.some(Array.isArray) ? items.map(textOf).join("\n") : textOf(items));
  const earlier = Array.isArray(before) ? before : [];
  const views = items.slice(-LIMITS.items).map((item, index, shown) => {
    const place = items.length - shown.length + index;
    return viewOf(item, earlier[place], depth + 1);
  });
  return h("div.items", null, rest(items.length), views);
}

function fieldsView(fields: Fields, before: unknown, depth: number): HTMLElement {
  const entries = Object.entries(fields);
  const rows = entries.slice(0, LIMITS.items).map(([key, value]) => {
    const view = viewOf(value, isObject(before) ? before[key] : undefined, depth + 1);
    const isInline = view.matches("details") || (view.matches("pre") && isShort(view.textContent));
    return h(isInline ? "div" : "div.block", null, h("dt", null, key), h("dd", null, view));
  });
  return h("dl", null, rows, rest(entries.length));
}

function viewOf(value: unknown, before: unknown, depth: number): HTMLElement {
  if (typeof value === "string") {
    return value.trim() ? (imageView(value) ?? changedText(value, before)) : textView(JSON.stringify(value));
  }
  if (typeof value !== "object" || value === null || depth >= LIMITS.depth || Object.keys(value).length === 0) {
    return textView(textOf(value));
  }
  return Array.isArray(value) ? listView(value, before, depth) : fieldsView(value as Fields, before, depth);
}

/** Long texts that `before` has at the same place are folded. */
export const valueView = (value: unknown, before?: unknown): HTMLElement =>
  h("div.value", null, viewOf(value, before, 0));
