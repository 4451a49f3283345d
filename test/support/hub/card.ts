import { parse } from "yaml";

const COLOURS = ["red", "yellow", "green", "blue", "indigo", "purple", "pink", "gray"];
const isText = (value) => typeof value === "string";

// Written from the Hub's documentation, apart from the product's own rules, so that it can disagree with them.
const SPACE_RULES = {
  title: [isText, "must be a string"],
  sdk: [(value) => ["gradio", "docker", "static", "streamlit"].includes(value), "is not a known SDK"],
  emoji: [(value) => isText(value) && /\p{Extended_Pictographic}|\p{RI}/u.test(value), "must be an emoji"],
  colorFrom: [(value) => COLOURS.includes(value), `must be one of [${COLOURS.join(", ")}]`],
  colorTo: [(value) => COLOURS.includes(value), `must be one of [${COLOURS.join(", ")}]`],
  app_port: [Number.isInteger, "must be a number"],
  base_path: [(value) => isText(value) && value.startsWith("/"), "must start with /"],
  pinned: [(value) => typeof value === "boolean", "must be a boolean"],
  short_description: [(value) => isText(value) && value.length <= 60, "length must be less than or equal to 60"],
};
const COMMON_RULES = {
  tags: [Array.isArray, "must be an array"],
  license: [(value) => [value].flat().every((id) => /^[a-z][a-z0-9.-]*$/.test(id)), "must be a known licence id"],
};

export const cardOf = (readme) => parse(/^\s*---\r?\n([\s\S]*?)\r?\n---/.exec(readme ?? "")?.[1] ?? "") ?? {};

export function cardErrors(readme, repoType) {
  let card: object;
  try {
    card = cardOf(readme);
  } catch (error) {
    return [{ message: `Invalid YAML in README.md: ${error.message}` }];
  }
  return Object.entries({ ...COMMON_RULES, ...(repoType === "space" && SPACE_RULES) })
    .filter(([key, [accepts]]) => key in card && !accepts(card[key]))
    .map(([key, [, rule]]) => ({ message: `"${key}" ${rule}` }));
}
