import {
  guessingGame,
  injectedSums,
  judgedSums,
  multipleChoice,
  oneQuestion,
  schemaWith,
  sumsPaying,
  sumsWithTools,
  walk,
} from "../reward-packages.js";
import { dockerfile, planFile, servedPackage } from "../served-package.js";

const CITIES = 'const cities = ["Lisbon", "Trondheim", "Valparaiso", "Kyoto", "Marrakesh", "Hobart", "Tbilisi"];';
const FIXED = { validation: { task_distribution: undefined } };
const COSTS = { validation: { reward: { range: [-1, 0] } } };

export const cases = Object.entries({
  "dense rewards that add up to the maximum": () => walk("gain"),
  "a margin that is given as an amount": () =>
    sumsPaying("isRight ? 10 : 0", { validation: { reward: { range: [0, 10], floor_margin: 5 } } }),
  "partial credit": () => sumsPaying("isRight ? 1 : session.steps === 3 ? 0.25 : 0"),
  "costs only, paid on every step": () => sumsPaying("isRight ? 0 : -1 / 3", COSTS),
  "costs only, with a price for each move": () => walk("isThere ? 0 : isOver ? -1 : -0.05", COSTS),
  "multiple choice": () => multipleChoice("random(4)"),
  "an answer quoted from a passage": () =>
    oneQuestion(
      `${CITIES} const city = cities[random(7)];
       return [{ passage: \`The ship left from \${city} in \${1800 + random(99)}. It never came back.\`, question: "Where did it leave from?" }, city];`,
      "({ passage }) => passage.split(' ')[4]",
    ),
  "a fixed answer quoted from its prompt": () =>
    oneQuestion(
      'return [{ prompt: "Ines was born in Valparaiso and grew up in Lisbon. Where was she born?" }, "Valparaiso"];',
      '() => "Valparaiso"',
      FIXED,
    ),
  "a fixed task whose answer is its first option": () =>
    oneQuestion(
      'return [{ question: "Which is in Norway?", options: ["Trondheim", "Marrakesh"] }, "Trondheim"];',
      '() => "Trondheim"',
      { field: { enum: ["Trondheim", "Marrakesh"] }, wrong: "Marrakesh", ...FIXED },
    ),
  "a short numeric answer": () =>
    oneQuestion(
      "const [a, b] = [random(10), random(10)]; return [{ question: `${a} + ${b} mod 10?`, a, b }, (a + b) % 10];",
      "({ a, b }) => (a + b) % 10",
      { field: { type: "integer" }, wrong: 1 },
    ),
  "a small guessing game where luck sometimes wins": () => guessingGame(),
  "a task that is to reverse a word": () =>
    oneQuestion(
      `${CITIES} const word = cities[random(7)]; return [{ task: "Write it backwards.", word }, [...word].reverse().join("")];`,
      "({ word }) => [...word].reverse().join('')",
    ),
  "a reversal that only the environment's name asks for": () =>
    oneQuestion(
      `${CITIES} const word = cities[random(7)]; return [{ word, length: word.length }, [...word].reverse().join("")];`,
      "({ word }) => [...word].reverse().join('')",
      { manifest: { name: "reverse-a-word" }, files: { Dockerfile: dockerfile().replace("sums", "reverse-a-word") } },
    ),
  "true or false, with a margin of one half": () =>
    oneQuestion("const n = random(1000); return [{ n }, n % 2 === 0];", "({ n }) => n % 2 === 0", {
      field: { type: "boolean" },
      wrong: true,
    }),
  "one program that solves every seed": () =>
    oneQuestion('return [{ example: random(1000) }, "lambda x: x * x + 1"];', '() => "lambda x: x * x + 1"'),
  "a fixed corridor that repeats its seed, with room for a remark": () =>
    servedPackage({
      environment: `{
        ${schemaWith({ action: { enum: ["right", "left"] }, remark: { type: "string" } }, ["action"])},
        reset: () => ({ observation: { run: "seed-" + session.seed, at: (session.at = 0) }, reward: null, done: false }),
        step({ action }) {
          session.at += action === "right" ? 1 : -1;
          return { observation: { at: session.at }, reward: Number(session.at === 3), done: Math.abs(session.at) === 3 };
        },
      }`,
      oracle: '() => ({ action: "right" })',
      actions: [{ action: "left" }],
      ...FIXED,
    }),
  "tools that give nothing away": () => sumsWithTools("session.question"),
  "an injected state that the plan finishes": () => injectedSums("Object.assign(session, injected_state)"),
  "an injected state that is scored at once": () => injectedSums("if (injected_state) result.reward = 1"),
  "a judge that varies within its bounds": () => judgedSums("1 - Math.random() / 10"),
  "one session at a time, a canary, and an oracle saved on Windows": () => {
    const files = servedPackage({
      environment: "{ maxSessions: 1 }",
      validation: { capabilities: { canaries: "canaries" } },
      files: { "validation/options.yaml": undefined, "canaries/wrong.json": planFile([{ answer: "1 or 2" }]) },
    });
    return { ...files, "validation/oracle.cjs": `\uFEFF${files["validation/oracle.cjs"].replaceAll("\n", "\r\n")}` };
  },
}).map(([name, files]) => ({ name, files }));
