import { defineEnvironment } from "openenv-cli/runtime";
import * as z from "zod";
import { credit, guessIn, MAX_GUESSES, mark, share, WORD_LENGTH } from "./rules.js";
import words from "./words.json" with { type: "json" };

const ALLOWED = new Set(words.allowed);
/** The game ends at this many invalid moves in a row. */
const MAX_INVALID = 2;
const GAME_ID = -1;
const PLAYER_ID = 0;

const PROMPT = [
  `You are playing Wordle. Find the secret ${WORD_LENGTH}-letter word in at most ${MAX_GUESSES} guesses.`,
  "Write each guess in square brackets, like [crane]. Each of its letters gets a mark:",
  "G: it is in the word, at this place. Y: it is in the word, at another place. X: it is not in the word.",
].join("\n");

interface Game {
  answer: string;
  guesses: string[];
  /** Those of the last valid guess. */
  marks: string;
  invalidInARow: number;
  transcript: string[];
}

const spaced = (letters: string): string => [...letters.toUpperCase()].join(" ");

/** `signals` describe the last move, for a trainer that shapes the reward. */
function view({ transcript }: Game, signals: Record<string, number> = {}) {
  return {
    prompt: PROMPT,
    messages: [{ sender_id: GAME_ID, content: transcript.join("\n"), category: "MESSAGE" }],
    current_player_id: PLAYER_ID,
    legal_players: [PLAYER_ID],
    info: { reward_signals: signals },
  };
}

function objectionTo(guess: string, { guesses }: Game): string | undefined {
  if (!guess) return "Write your guess in square brackets.";
  if (guess.length !== WORD_LENGTH) return `A guess has ${WORD_LENGTH} letters.`;
  if (guesses.includes(guess)) return `You have already tried ${guess}.`;
  return ALLOWED.has(guess) ? undefined : `${guess} is not in the word list.`;
}

/** Plays a guess, and returns its marks; none if it is invalid. */
function play(game: Game, guess: string): string {
  const objection = objectionTo(guess, game);
  if (objection) {
    game.invalidInARow++;
    game.transcript.push(`[GAME] Invalid move. ${objection}`);
    return "";
  }
  game.invalidInARow = 0;
  game.guesses.push(guess);
  game.marks = mark(guess, game.answer);
  game.transcript.push(`[GAME] You submitted [${guess}].`, "Feedback:", spaced(guess), spaced(game.marks));
  game.transcript.push(guess === game.answer ? "You found it." : `Guesses left: ${MAX_GUESSES - game.guesses.length}.`);
  return game.marks;
}

export const environment = defineEnvironment({
  name: "wordle",
  version: "0.1.0",
  description: "Find a five-letter word in six guesses",

  action: z.object({ message: z.string().describe("Your guess in square brackets, such as [crane]") }),
  observation: z.object({
    prompt: z.string(),
    messages: z.array(z.object({ sender_id: z.int(), content: z.string(), category: z.string() })),
    current_player_id: z.int(),
    legal_players: z.array(z.int()),
    info: z.object({ reward_signals: z.record(z.string(), z.number()) }),
  }),

  reset({ random }) {
    const answer = random.pick(words.answers);
    const state: Game = { answer, guesses: [], marks: "", invalidInARow: 0, transcript: [`[GAME] ${PROMPT}`] };
    return { state, observation: view(state) };
  },

  step({ state: game, action }) {
    const guess = guessIn(action.message) ?? "";
    const isNew = guess !== "" && !game.guesses.includes(guess);
    const marks = play(game, guess);
    const won = guess === game.answer;
    const done = won || game.guesses.length === MAX_GUESSES || game.invalidInARow === MAX_INVALID;
    const observation = view(game, {
      "wordle.greens": share(marks, "G"),
      "wordle.yellows": share(marks, "Y"),
      "wordle.repetitions": Number(isNew),
      "wordle.correct": Number(won),
    });
    return { observation, reward: done ? credit(game.marks) : 0, done };
  },
});
