import { readCard } from "../package/card/card.js";
import { setCardValues } from "../package/card/edit.js";
import { CARD_COLORS, cardProblems, MAX_SHORT_DESCRIPTION } from "../package/card/problems.js";
import type { Package } from "../package/package.js";
import { findPort } from "../package/port.js";
import { entryOf } from "../support/json.js";
import { closestWord } from "../support/spelling.js";
import { shortened } from "./about.js";
import type { Draft } from "./draft.js";

const NEAREST_COLORS: Record<string, string> = {
  orange: "yellow",
  amber: "yellow",
  gold: "yellow",
  teal: "green",
  lime: "green",
  violet: "purple",
  magenta: "pink",
  grey: "gray",
  black: "gray",
  white: "gray",
};

function color(value: unknown): string {
  const name = String(value).toLowerCase();
  if (CARD_COLORS.includes(name)) return name;
  return entryOf(NEAREST_COLORS, name) ?? closestWord(name, CARD_COLORS) ?? "blue";
}

/** The acceptable value nearest to one that the Hub refuses; undefined drops the key. */
const FIXES: Record<string, (value: unknown) => unknown> = {
  title: String,
  emoji: () => undefined,
  colorFrom: color,
  colorTo: color,
  short_description: (value) => shortened(String(value), MAX_SHORT_DESCRIPTION),
  base_path: (value) => `/${value}`,
  pinned: (value) => /^(?:true|yes|1)$/i.test(String(value)),
  tags: (value) => (Array.isArray(value) ? value.map(String) : String(value).split(/, */)),
};

/** Gives README.md a card that the Hub accepts, with the port that the image listens on. */
export function fixCard(source: Package, draft: Draft, buildArgs?: Record<string, string>): void {
  if (source.imageSource.kind !== "dockerfile") return;
  const card = readCard(source);
  const own = card?.values ?? {};
  const { port, claims } = findPort(source, buildArgs);
  // A new card has to state a port, and none is known.
  if (!card?.span && claims.length === 0) return;
  const fixed = (card ? cardProblems(card) : []).flatMap(({ key }) =>
    FIXES[key] ? [[key, FIXES[key](own[key])]] : [],
  );
  const isPortRight = own.app_port === undefined ? port === 7860 && card?.span : String(own.app_port) === String(port);
  const values = {
    ...(!card?.span && { title: source.manifest.name }),
    ...Object.fromEntries(fixed),
    sdk: "docker",
    ...(!isPortRight && { app_port: port }),
  };
  draft.write(
    "README.md",
    setCardValues(draft.read("README.md"), values),
    card?.span ? "fix the Space card" : "add a Space card",
  );
}
