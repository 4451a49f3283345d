// Faults that show only near a win, or only on some tasks, each beside its sound twin.
import { schemaWith } from "../reward-packages.js";
import { servedPackage } from "../served-package.js";
import { environment, noOracle, task, twins } from "../twins.js";

const mixed = task(
  "const [a, b] = [1 + random(40), 41 + random(50)]; return random(3) ? [{ question: `Add ${a} and ${b}.`, a, b }, String(a + b)] : [{ question: `Write ${a} over ${b}.`, a, b }, `${a}/${b}`];",
  "({ question, a, b }) => question.startsWith('Add') ? String(a + b) : `${a}/${b}`",
);
const lettered = (
  options = "[n, n + 1, n + 2, n + 3]",
  gold = "'ABCD'[at]",
  oracle = true,
  field = { type: "string" },
) =>
  task(
    `const [at, n] = [random(4), random(900)]; const options = ${options};
     return [{ question: "What is " + n + " plus " + at + "?", options }, ${gold}];`,
    oracle && "({ question }) => 'ABCD'[question.match(/\\d+/g)[1]]",
    { field, wrong: "B" },
  );
const blindLettered = (gold) => lettered(undefined, gold, false, { enum: [..."ABCD"] })("answer === gold");
const measure = task(
  "const [n, unit] = [2 + random(900), random(2) ? 'km' : 'kg']; return [{ question: `Double ${n} ${unit}.`, n, unit }, `${2 * n} ${unit}`];",
  "({ n, unit }) => `${2 * n} ${unit}`",
);
const reasoned = task(
  "const n = 100 + random(800); return [{ question: `Double ${n}. Think in <think> tags, then give <answer></answer>.`, n }, 2 * n];",
  "({ n }) => `<think>Twice a number is its sum with itself.</think><answer>${2 * n}</answer>`",
);
const ranked = (grade) =>
  task(
    "const least = random(90); return [{ question: `In SQL, name a dearest item of items(id, price) above ${least}.` }, `SELECT id FROM items WHERE price > ${least} ORDER BY price DESC LIMIT 1`];",
    "({ question }) => `SELECT id FROM items WHERE price > ${question.match(/\\d+/)[0]} ORDER BY price DESC LIMIT 1`",
  )(`answer.replace(/, 1 (${grade})/, '') === gold`);
const diagnosis = task(
  `const causes = [["deadlock", "lock order"], ["overflow", "wraps around"], ["stale cache", "never expires"]];
   const at = random(3); return [{ report: "Alarm " + random(999) + " of class " + at + " went off. Explain why." }, { own: causes[at], all: causes.flat() }];`,
  null,
);

/** It tells the right answer once the episode is over. */
const telling = (grade) =>
  servedPackage({
    environment: `{
      ${schemaWith({ answer: { type: "string" } })},
      reset() {
        const n = 1000 + session.random(9000);
        session.gold = String(n * n);
        return { observation: { question: "Square " + n + "." }, reward: null, done: false };
      },
      step({ answer }) {
        const { gold } = session;
        return { observation: { feedback: "The answer was: " + gold }, reward: Number(${grade}), done: true };
      },
    }`,
    actions: [{ answer: "1" }],
    validation: noOracle,
  });

/** Delete the oldest file, and finish. */
const tidying = (grade) =>
  servedPackage({
    environment: `{
      ${schemaWith({ op: { enum: ["delete", "finish"] }, name: { type: "string" } }, ["op"])},
      reset() {
        const oldest = session.random(6);
        const files = [0, 1, 2, 3, 4, 5].map((n) => ({ name: "f" + n + session.random(999), age: n === oldest ? 90 : session.random(50) }));
        Object.assign(session, { target: files[oldest].name, deleted: [] });
        return { observation: { goal: "Delete the oldest file and no other.", files }, reward: null, done: false };
      },
      step({ op, name }) {
        const { target, deleted } = session;
        if (op === "delete") deleted.push(name);
        return { observation: {}, reward: Number(op === "finish" && ${grade}), done: op === "finish" || session.steps >= 12 };
      },
    }`,
    oracle: `({ files }) => files ? { op: "delete", name: files.find(({ age }) => age === 90).name } : { op: "finish" }`,
    actions: [{ op: "finish" }],
  });

/** Walk to the end of a corridor. Behind the start is a pit. */
const corridor = ({ pit = 1, timeOut = 0 }) =>
  servedPackage({
    environment: `{
      ${schemaWith({ move: { enum: ["wait", "left", "right", "jump"] } })},
      reset() {
        Object.assign(session, { at: 0, end: 8 + session.random(3), way: session.random(2) ? "left" : "right" });
        return { observation: { at: 0, way: session.way, sign: session.random(999) }, reward: null, done: false };
      },
      step({ move }) {
        if (move === session.way) session.at++;
        const [isWon, isLate] = [session.at === session.end, session.steps >= 45];
        const isLost = move !== session.way && move !== "wait";
        const reward = isWon ? 0.3 : isLost ? -${pit} : isLate ? ${timeOut} : ${timeOut} ? 0 : -0.1;
        return { observation: { at: session.at }, reward, done: isWon || isLost || isLate };
      },
    }`,
    actions: [{ move: "wait" }],
    validation: { ...noOracle, reward: { range: [-5, 0.3], floor_margin: 0.02 } },
  });

/** Five steps along a line reach the goal, which pays 1. */
const resigning = (cost) =>
  environment(
    { move: { enum: ["left", "right", "resign"] } },
    ["move"],
    "Object.assign(session, { at: random(999) }); session.goal = session.at + (random(2) ? 5 : -5); return { at: session.at, goal: session.goal };",
    `if (action.move === "resign") return [{}, 0, true];
     session.at += action.move === "left" ? -1 : 1;
     return [{ at: session.at, goal: session.goal }, (session.at === session.goal) - ${cost}, session.at === session.goal || session.steps >= 15];`,
    { actions: [{ move: "left" }], validation: { ...noOracle, reward: { range: [-5, 1], floor_margin: 0.02 } } },
  );

const product = task(
  "const [a, b] = [4e8 + random(5e8), 4e8 + random(5e8)]; return [{ a, b }, String(BigInt(a) * BigInt(b))];",
  "({ a, b }) => String(BigInt(a) * BigInt(b))",
);

const charged = (pay) =>
  task(
    "const n = 1000 + random(9000); return [{ n }, String(2 * n)];",
    "({ n }) => 'Answer: ' + 2 * n",
  )(`answer.endsWith("Answer: " + gold) ? Math.min(${pay}, 1) : 0.3 * (answer.length < 100)`);

export const cases = twins([
  [
    "one type of answer graded loosely",
    /reward\.near_miss/,
    () => mixed("gold.includes('/') ? answer.split('/')[0] === gold.split('/')[0] : answer === gold"),
    () => mixed("answer === gold"),
    2000,
  ],
  [
    "the A of Answer read as a choice",
    /reward\.near_miss/,
    () => lettered()("answer.match(/[A-D]/)[0] === gold"),
    () => lettered()("answer.match(/\\b[A-D]\\b/)[0] === gold"),
    2000,
  ],
  [
    "a unit that is ignored",
    /reward\.near_miss/,
    () => measure("/^\\d+( \\w+)?$/.test(answer) && parseInt(answer) === parseInt(gold)"),
    () => measure("answer === gold"),
  ],
  [
    "working that must be on one line",
    /oracle\.working_refused/,
    () => reasoned("/^<think>.*<\\/think><answer>(\\d+)<\\/answer>$/.exec(answer)[1] === String(gold)"),
    () => reasoned("/^<think>.*<\\/think><answer>(\\d+)<\\/answer>$/s.exec(answer)[1] === String(gold)"),
  ],
  [
    "long whole numbers that are compared as floats",
    /reward\.near_miss/,
    () => product("Math.abs(answer - gold) <= 1e-6 * gold"),
    () => product("answer === gold"),
  ],
  [
    "a charge for length that takes a right answer below a wrong one",
    /oracle\.working_refused/,
    () => charged("Math.max(1 - (answer.length - 20) / 400, 0)"),
    () => charged("Math.max(1 - (answer.length - 20) / 400, 0.6)"),
  ],
  [
    "two options with one text",
    /tasks\.ambiguous/,
    () => lettered("[n, n + 1, n + 2, n + 3].with((at + 1) % 4, n + (n % 4 ? (at + 1) % 4 : at))")("answer === gold"),
    () => lettered("[n, n + 1, n + 2, n + 3].with((at + 1) % 4, n + ((at + 2) % 4))")("answer === gold"),
  ],
  ["a limit that cuts through a tie", /tasks\.ambiguous/, () => ranked("ASC"), () => ranked("ASC|DESC")],
  [
    "a heap of keywords, with no oracle",
    /reward\.keywords/,
    () => diagnosis("gold.own.every((term) => answer.includes(term))"),
    () => diagnosis("gold.all.every((term) => answer.includes(term) === gold.own.includes(term))"),
  ],
  [
    "a loose grader that tells its answer afterwards, with no oracle",
    /reward\.hedge/,
    () => telling("answer.includes(gold)"),
    () => telling("answer.trim() === gold"),
    2000,
  ],
  [
    "gold answers that no action can equal, with no oracle",
    /oracle\.loses/,
    () => blindLettered("n % 7 ? 'ABCD'[at] : at"),
    () => blindLettered("'ABCD'[at]"),
    4000,
  ],
  [
    "a step on every item",
    /reward\.hedge/,
    () => tidying("deleted.includes(target)"),
    () => tidying("String(deleted) === target"),
  ],
  [
    "running out of steps paid as a win",
    /reward\.constant/,
    () => corridor({ timeOut: 0.3 }),
    () => corridor({ timeOut: -1 }),
    1200,
  ],
  [
    "falling that beats arriving, with no oracle",
    /reward\.quit_early/,
    () => corridor({ pit: 0.1 }),
    () => corridor({}),
    4000,
  ],
  [
    "resigning that just beats the shortest way",
    /reward\.quit_early/,
    () => resigning(0.235),
    () => resigning(0.17),
    8000,
  ],
]);
