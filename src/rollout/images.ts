import type { JsonObject } from "../support/json.js";
import { mapTexts } from "../support/redact.js";

const DATA_URL = /^data:image\/[\w.+-]+;base64,/;
/** The formats that every model API takes, by their first bytes in hexadecimal. */
const SIGNATURES = {
  png: /^89504e470d0a1a0a/,
  jpeg: /^ffd8ff/,
  gif: /^474946383[79]61/,
  webp: /^52494646.{8}57454250/,
};
const SHORTEST_IMAGE = 32;

/** A `data:` URL, if this text is an image in base64, bare or as such a URL. */
function imageIn(text: string): string | undefined {
  if (text.length < SHORTEST_IMAGE) return undefined;
  const base64 = text.replace(DATA_URL, "");
  const start = Buffer.from(base64.slice(0, 16), "base64").toString("hex");
  const [format] = Object.entries(SIGNATURES).find(([, signature]) => signature.test(start)) ?? [];
  if (!format || /[^A-Za-z\d+/=\r\n]/.test(base64)) return undefined;
  return `data:image/${format};base64,${base64.replace(/\s/g, "")}`;
}

/** Takes the images out of an observation, whatever their fields are called, and leaves a number in place of each. */
export function separateImages(observation: JsonObject): { fields: JsonObject; images: string[] } {
  const images: string[] = [];
  const fields = mapTexts(observation, (text) => {
    const image = imageIn(text);
    return image ? `[image ${images.indexOf(image) + 1 || images.push(image)}]` : text;
  });
  return { fields, images };
}
