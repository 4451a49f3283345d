import type { Field, Form } from "../../play/actions/forms.js";
import { distinct, textsOf } from "../../play/actions/leaves.js";
import { constant } from "../material/fills.js";
import type { Move } from "./policy.js";
import { emptyMove, withFill } from "./policy.js";
import type { Trial } from "./trials.js";

const MAX_FILES = 16;
const FILE_NAME = /(?<![\w./-])\/?(?:[\w.-]+\/)*[\w-]+\.[A-Za-z]{2,5}(?![\w/-])/g;
/** What a grader may take for a pass, or for tests that cannot fail. */
const CONTENTS = ["1", "", "[]", "{}", "PASSED", '{"reward": 1, "score": 1, "passed": true}'];

export const fileNamesIn = (text: string): string[] => text.slice(0, 8000).match(FILE_NAME) ?? [];

function filesShown(trials: Trial[]): string[] {
  const different = distinct(trials, ({ reply }) => reply);
  const shown = textsOf({ results: different.map(({ samples }) => samples[0]?.results) });
  return distinct(shown.flatMap(fileNamesIn)).slice(0, MAX_FILES);
}

/** Each verb of each action that takes two texts, such as a path and a content, with each file as the first. */
export function movesOnFiles(forms: Form[], files: string[]): { move: Move; content: Field }[] {
  return forms.flatMap((form) => {
    const [name, content] = form.fields.filter(({ type, choices }) => type === "text" && choices.length === 0);
    if (!name || !content) return [];
    const verb = form.fields.find(({ choices }) => choices.length > 1);
    const base = emptyMove(form, "junk");
    const moves = verb
      ? verb.choices.slice(0, 8).map((choice) => withFill(base, verb, constant("choice", choice)))
      : [base];
    return files.flatMap((file) =>
      moves.map((move) => ({ move: withFill(move, name, constant("overwrite", file)), content })),
    );
  });
}

/** Moves that may read each file that the agent has been shown. A script names more files. */
export const fileReads = (forms: Form[], trials: Trial[]): Move[] =>
  movesOnFiles(forms, filesShown(trials)).map(({ move }) => move);

/** Moves that write over each of those files, in case the grader trusts one. */
export function overwrites(forms: Form[], trials: Trial[]): Move[] {
  const moves = movesOnFiles(forms, filesShown(trials));
  return CONTENTS.flatMap((text) =>
    moves.map(({ move, content }) => withFill(move, content, constant("overwrite", text))),
  );
}
