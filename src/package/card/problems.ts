import type { Finding } from "../../support/finding.js";
import { asPort } from "../port.js";
import type { Card } from "./card.js";

export const CARD_COLORS = ["red", "yellow", "green", "blue", "indigo", "purple", "pink", "gray"];
export const MAX_SHORT_DESCRIPTION = 60;

/** A setting that the Hub refuses, or with which a Docker Space cannot run. */
export interface CardProblem extends Finding {
  key: string;
}

interface Rule {
  accepts(value: unknown): boolean;
  fault: string;
  fix: string;
}

const isText = (value: unknown): value is string => typeof value === "string";

const color: Rule = {
  accepts: (value) => isText(value) && CARD_COLORS.includes(value),
  fault: "is not a colour that the Hub knows",
  fix: `Choose one of ${CARD_COLORS.join(", ")}.`,
};

const RULES: Record<string, Rule> = {
  sdk: { accepts: (value) => value === "docker", fault: "would not run the Dockerfile", fix: "Write `sdk: docker`." },
  title: { accepts: isText, fault: "is not text", fix: "Put it in quotes." },
  emoji: {
    accepts: (value) => isText(value) && /\p{Extended_Pictographic}/u.test(value),
    fault: "is not an emoji",
    fix: "Write one emoji, and save the file as UTF-8.",
  },
  colorFrom: color,
  colorTo: color,
  short_description: {
    accepts: (value) => isText(value) && value.length <= MAX_SHORT_DESCRIPTION,
    fault: `is not a text of at most ${MAX_SHORT_DESCRIPTION} characters`,
    fix: "Shorten it.",
  },
  app_port: {
    accepts: (value) => asPort(value) !== undefined,
    fault: "is not a port",
    fix: "Write the server's port.",
  },
  base_path: {
    accepts: (value) => isText(value) && value.startsWith("/"),
    fault: "does not start with /",
    fix: "Write a path that the server serves, such as `/web`.",
  },
  pinned: { accepts: (value) => typeof value === "boolean", fault: "is not a boolean", fix: "Write true or false." },
  tags: {
    accepts: (value) => Array.isArray(value) && value.every(isText),
    fault: "is not a list of texts",
    fix: "Write it as `tags: [openenv]`.",
  },
};

/** What is wrong with the settings that a card has. One that is left out is no fault: `push` fills in what is needed. */
export const cardProblems = ({ values, placeOf }: Card): CardProblem[] =>
  Object.entries(RULES).flatMap(([key, { accepts, fault, fix }]) => {
    const value = values[key];
    if (value === undefined || value === null || accepts(value)) return [];
    return {
      key,
      code: "layout.card",
      at: placeOf(key),
      message: `the Space card's ${key}, ${JSON.stringify(value)}, ${fault}`,
      fix,
    };
  });
