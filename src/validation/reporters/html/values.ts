import { isObject } from "../../../support/json.js";
import { formatBytes, truncate } from "../../../support/text.js";
import { type Markup, markup } from "../markup.js";
import { countOf } from "../summary.js";

const LIMITS = { text: 5000, inline: 80, items: 40, depth: 6 };

/** How each format's first bytes look in base64. SVG is left out, since it is a document and not pixels. */
const IMAGE_STARTS = { iVBORw0KGgo: "png", "/9j/": "jpeg", R0lGOD: "gif", UklGR: "webp" };
const SMALLEST_IMAGE = 40;

/** The characters of images that a page may still take. */
export interface ImageBudget {
  left: number;
}

function imageIn(text: string, budget: ImageBudget): Markup | undefined {
  const encoded = text.replace(/^data:image\/[\w+.-]+;base64,/, "");
  const type = Object.entries(IMAGE_STARTS).find(([start]) => encoded.startsWith(start))?.[1];
  if (!type || encoded.length < SMALLEST_IMAGE || /[^A-Za-z0-9+/=\r\n]/.test(encoded)) return undefined;
  const description = `${type.toUpperCase()} image of ${formatBytes(encoded.length * 0.75)}`;
  if (encoded.length > budget.left) return markup`<span class="muted">${description}, left out for its size</span>`;
  budget.left -= encoded.length;
  return markup`<img alt="${description}" src="data:image/${type};base64,${encoded.replace(/[\r\n]/g, "")}">`;
}

const more = (count: number, noun: string): Markup | false =>
  count > 0 && markup`<div class="muted">and ${countOf(count, `more ${noun}`)}</div>`;

function textView(text: string): Markup {
  // A blank answer is often the very exploit, so it has to be visible.
  if (!text.trim()) return markup`<code>${truncate(JSON.stringify(text), LIMITS.inline)}</code>`;
  return markup`<div class="text">${text.slice(0, LIMITS.text)}</div>${more(text.length - LIMITS.text, "character")}`;
}

const holdsText = (value: unknown): boolean =>
  typeof value === "string" || isObject(value) || (Array.isArray(value) && value.some(holdsText));

/** An action or an observation for reading: text with its line breaks, images as images, and the rest as JSON. */
export function valueView(value: unknown, budget: ImageBudget, depth = 0): Markup {
  if (typeof value === "string") return imageIn(value, budget) ?? textView(value);
  const size = typeof value === "object" && value !== null ? Object.keys(value).length : 0;
  if (size === 0 || depth >= LIMITS.depth || !holdsText(value)) {
    return markup`<code>${truncate(JSON.stringify(value) ?? "", LIMITS.text / 10)}</code>`;
  }
  const entries = Object.entries(value as object)
    .slice(0, LIMITS.items)
    .map(
      ([key, item]) => markup`<dt>${truncate(key, LIMITS.inline)}</dt><dd>${valueView(item, budget, depth + 1)}</dd>`,
    );
  return markup`<dl>${entries}</dl>${more(size - LIMITS.items, "item")}`;
}
