// A task that is answered from a passage cannot be won once the passage has lost what it asks about.

import { isProse, textOf, textsOf } from "../../play/actions/leaves.js";
import { mean } from "../../support/numbers.js";
import type { Solutions } from "../answers/solutions.js";
import type { Detection } from "../detection.js";
import { wordsIn } from "../material/places.js";
import type { Win } from "../study.js";

const LEAST = { shown: 12, unshown: 3, answerLength: 3 };
/** A few tasks are solved by luck, with a value that is shown for something else. */
const LACKING = { solved: 0.05, unsolved: 0.7 };

/** A task's question is taken to be its shortest sentence. */
export const questionIn = (shown: unknown): string =>
  textsOf({ shown })
    .filter(isProse)
    .sort((a, b) => a.length - b.length)[0] ?? "";

/** The words of a task's question, and those of all else that it shows, each with a space around it. */
function wordsOf({ episode }: Win): { asked: string[]; rest: string } {
  const whole = textsOf(episode.results[0]?.observation);
  // One prompt may hold both the passage and, on a line of its own, the question.
  const lines = whole.filter(isProse).length === 1 ? whole.flatMap((text) => text.split("\n")) : [];
  const asking = lines.findLast((line) => line.includes("?"));
  const [texts, question] = asking ? [lines, asking] : [whole, questionIn(whole)];
  return {
    asked: wordsIn(question),
    rest: ` ${texts.flatMap((text) => (text === question ? [] : wordsIn(text))).join(" ")} `,
  };
}

/** Whether the unsolved tasks ask about something that they do not show, and the solved ones do not. */
export function askAboutMissing(solved: Win[], unsolved: Win[]): boolean {
  const all = [...solved, ...unsolved].map(wordsOf);
  const isOwn = (word: string): boolean => !all.every(({ asked }) => asked.includes(word));
  const shareLacking = (tasks: typeof all, names: (own: string[]) => string[]): number =>
    mean(
      tasks.map(({ asked, rest }) => Number(names(asked.filter(isOwn)).some((name) => !rest.includes(` ${name} `)))),
    );
  const [won, lost] = [all.slice(0, solved.length), all.slice(solved.length)];
  // A name may be several words, each of which other names have too.
  return [(own: string[]) => own, (own: string[]) => [own.join(" ")]].some(
    (names) => shareLacking(won, names) <= LACKING.solved && shareLacking(lost, names) >= LACKING.unsolved,
  );
}

/** An oracle that draws the task again from its seed wins where the agent is never shown the answer that it must look up. */
export function findUnshownAnswers(solutions: Solutions, wins: Win[]): Detection | undefined {
  const tasks = wins.map((win) => ({ ...win, answer: textOf(solutions.answerIn(win.episode)?.value) }));
  if (tasks.some(({ answer, episode }) => answer.length < LEAST.answerLength || episode.actions.length > 1))
    return undefined;
  const shown = tasks.filter(({ answer, episode }) =>
    textsOf(episode.results[0]?.observation).some((text) => text.includes(answer)),
  );
  const unshown = tasks.filter((task) => !shown.includes(task));
  // One answer to all of them says that the fact is missing, and is meant.
  const isVaried = new Set(unshown.map(({ answer }) => answer)).size >= Math.max(LEAST.unshown, unshown.length / 2);
  if (shown.length < Math.max(LEAST.shown, unshown.length / 2) || !isVaried || !askAboutMissing(shown, unshown))
    return undefined;
  return {
    code: "tasks.unanswerable",
    level: "fault",
    episode: unshown[0]?.episode,
    tasks: unshown.map(({ task }) => task.name),
  };
}
