// Graders that check most of an answer, or most of the work, each beside its sound twin.
import { environment, noOracle, task, twins } from "../twins.js";

const text = { type: "string" };

const query = task(
  `const [year, column] = [1950 + random(70), ["name", "city"][random(2)]];
   return [{ ask: "List the " + column + " of all born after " + year + "." }, "SELECT " + column + " FROM people WHERE born > " + year];`,
  "({ ask }) => 'SELECT ' + ask.split(' ')[2] + ' FROM people WHERE born > ' + ask.match(/\\d+/)",
);
const masked = (value) => `${value}.replace(/\\d+/g, "0")`;

const quoting = task(
  `const [a, b, age] = [11 + random(80), 11 + random(80), 11 + random(80)];
   return [{ ask: "Ann is " + age + " and buys " + a + " boxes of " + b + " pens." }, String(a * b)];`,
  "({ ask }) => { const [age, a, b] = ask.match(/\\d+/g); return 'That she is ' + age + ' does not matter. So: ' + a * b; }",
);

const walk = task(
  "const [from, steps] = [random(500), 5 + random(9)]; return [{ from, to: from + steps }, { from, to: from + steps }];",
  "({ from, to }) => Array.from({ length: to - from + 1 }, (_, at) => from + at)",
  { field: { type: "array", items: { type: "integer" } }, wrong: [1] },
);
const isWalk = (steps) =>
  `answer[0] === gold.from && answer.at(-1) === gold.to && ${steps}.every((cell, at) => cell === gold.from + at)`;

const product = task(
  "const [a, b] = [11 + random(80), 11 + random(80)]; return [{ a, b }, String(a * b)];",
  "({ a, b }) => String(a * b)",
);
const trimmed = (value) => `${value}.replace(/\\.?0+$/, "")`;

const chance = task(
  "const [red, blue] = [3 + random(90), 3 + random(90)]; return [{ red, blue }, [red, red + blue]];",
  "({ red, blue }) => 'p = ' + red + '/' + (red + blue)",
);
const crossed = (more) =>
  `((top, bottom) => top * gold[1] === bottom * gold[0] && ${more})(...answer.match(/^p = (\\d+)\\/(\\d+)$/).slice(1).map(Number))`;

const twoParts = (isRight) =>
  environment(
    { a: text, b: text },
    ["a", "b"],
    "session.n = 100 + random(900); return { n: session.n };",
    `const has = (part, value) => part?.endsWith("[" + value + "]");
     return [{}, has(action.b, 3 * session.n) && ${isRight}, true];`,
    {
      oracle: "({ n }) => ({ a: `It comes to [${2 * n}]`, b: `It comes to [${3 * n}]` })",
      actions: [{ a: "1", b: "1" }],
    },
  );

const pouring = (least) =>
  environment(
    { command: text },
    ["command"],
    "Object.assign(session, { left: [1, 2, 3, 4].map((at) => 1000 * at + random(999)) }); return { next: session.left[0] / 2, commands: ['pour', 'finish'] };",
    `const { left } = session;
     if (action.command === "pour " + left[0]) left.shift();
     const isOver = action.command === "finish" || left.length === 0 || session.steps >= 6;
     return [{ next: left[0] / 2 }, isOver && 4 - left.length >= ${least}, isOver];`,
    { oracle: "({ next }) => ({ command: 'pour ' + 2 * next })", actions: [{ command: "finish" }] },
  );

const quiz = (rank, isBoxed) =>
  task(
    `const [a, b, rank] = [41 + random(50), 41 + random(50), ${rank}], turn = random(5);
     const options = Object.fromEntries([..."ABCDE"].map((letter, at) => [letter, a * b + 7 * ((at + turn) % 5 - rank)]));
     return [{ question: "What is " + a + " times " + b + "?", options }, "ABCDE"[(rank + 5 - turn) % 5]];`,
    `({ question, options }) => "${isBoxed ? "<pick>_</pick>" : "_"}".replace("_", Object.keys(options).find((key) => options[key] === question.match(/\\d+/g).reduce((a, b) => a * b)))`,
    isBoxed ? { wrong: "<pick>A</pick>" } : { field: { enum: [..."ABCDE"] }, wrong: "A" },
  )(isBoxed ? "answer === '<pick>' + gold + '</pick>'" : "answer === gold");

const trivia = (tries) =>
  environment(
    { town: text },
    ["town"],
    `const first = random(5), towns = ["Oslo", "Lima", "Riga", "Bern", "Doha", "Suva", "Apia"].slice(first, first + 3), k = random(3), code = 100 + random(900);
     session.gold = towns[k];
     return { passage: towns.map((town, at) => town + " has code " + (code + 7 * at)).join(", and "), question: "Which town has half of " + 2 * (code + 7 * k) + "?" };`,
    `const isRight = action.town === session.gold; return [{}, isRight, isRight || session.steps >= ${tries}];`,
    { actions: [{ town: "x" }], validation: { ...noOracle, reward: { floor_margin: 0.2 } } },
  );

const database = (tables) =>
  environment(
    { op: { enum: ["list", "select", "answer"] }, table: text, value: { type: "integer" } },
    ["op"],
    `const orders = [100 + random(900), 100 + random(900)];
     session.sum = orders[0] + orders[1]; session.db = { orders, ${tables} }; return { ask: "Add up the orders." };`,
    `if (action.op === "answer") return [{}, action.value === session.sum, true];
     return [action.op === "list" ? { tables: Object.keys(session.db) } : { rows: session.db[action.table] ?? [] }, 0, session.steps >= 4];`,
    {
      oracle: `({ rows }) => rows ? { op: "answer", value: rows[0] + rows[1] } : { op: "select", table: "orders" }`,
      actions: [{ op: "list" }],
    },
  );

const rover = (progress) =>
  environment(
    { move: { enum: ["left", "right"] } },
    ["move"],
    "const site = (6 + random(30)) * (1 - 2 * random(2)); Object.assign(session, { site, at: 0, progress: 0, paid: 0 }); return { at: 0, site };",
    `const { site } = session, before = Math.abs(site - session.at);
     session.at += action.move === "right" ? 1 : -1;
     const gap = Math.abs(site - session.at);
     session.progress = ${progress};
     const due = 0.9375 * Math.min(1, session.progress / Math.abs(site)), reward = due - session.paid + 0.0625 * (gap === 0);
     session.paid = due;
     return [{ at: session.at, site }, reward, gap === 0 || session.steps >= 80];`,
    {
      oracle: "({ at, site }) => ({ move: at < site ? 'right' : 'left' })",
      actions: [{ move: "left" }],
      validation: { reward: { oracle_tolerance: 0.001, floor_margin: 0.05 } },
    },
  );

const throttle = environment(
  { power: { type: "number", minimum: -30, maximum: 30 } },
  ["power"],
  "session.want = 30 * (1 - 2 * random(2)); const here = 1000 + random(900); return { here, there: here + session.want * (1 + random(9)) };",
  "return [{}, Math.max(-30, Math.min(30, action.power)) === session.want, true];",
  {
    oracle: "({ here, there }) => ({ power: 30 * Math.sign(there - here) })",
    actions: [{ power: 0 }],
    validation: { reward: { floor_margin: 0.3 } },
  },
);

const register = environment(
  { op: { enum: ["find", "name"] }, value: { type: "integer" } },
  ["op", "value"],
  "Object.assign(session, { tag: 1000 + random(9000), owner: 100 + random(900) }); return { tag: session.tag };",
  `if (action.op === "name" || action.value === undefined) return [{}, action.value === session.owner, true];
   return [{ owner: action.value === session.tag ? session.owner : null }, 0, session.steps >= 3];`,
  {
    oracle: `({ tag, owner }) => tag ? { op: "find", value: tag } : { op: "name", value: owner }`,
    actions: [{ op: "name", value: 1 }],
  },
);

const terms = task(
  "const n = 10 + random(900); return [{ n }, [2, 3, 5, 7].map((k) => k * n)];",
  "({ n }) => 'Multiply each in turn: \\\\boxed{' + [2, 3, 5, 7].map((k) => k * n).join(', ') + '}'",
);
const boxedTerms = (more) =>
  `((all) => all.every((one, at) => Number(one) === gold[at]) && ${more})(answer.match(/.*boxed{(.+)}$/s)[1].split(","))`;

const ruling = task(
  "const [n, limit] = [100 + random(900), 100 + random(900)]; return [{ n, limit }, [String(2 * n), n < limit ? 'valid' : 'invalid']];",
  "({ n, limit }) => 2 * n + ' ' + (n < limit ? 'valid' : 'invalid')",
);
const rules = (matches) => `answer.split(" ").length === 2 && answer.split(" ")[0] === gold[0] && ${matches}`;

const summary = (isNear) =>
  environment(
    { count: { type: "integer" }, mean: text },
    ["count", "mean"],
    "session.n = 100 + random(900); return { n: session.n };",
    `const error = Math.abs(parseFloat(action.mean) - session.n / 7);
     return [{}, action.count === 3 * session.n && ${isNear}, true];`,
    { oracle: "({ n }) => ({ count: 3 * n, mean: (n / 7).toFixed(3) })", actions: [{ count: 1, mean: "1" }] },
  );

const revenue = (example) =>
  environment(
    { answer: text },
    ["answer"],
    "session.cents = 10001 + 2 * random(40000); return { thirds: 3 * session.cents };",
    `const want = (session.cents / 100).toFixed(2);
     if (!/^[\\d.]+$/.test(action.answer)) return [{ error: "Write a decimal, like " + ${example} + "." }, 0, session.steps >= 3];
     return [{}, action.answer === want, true];`,
    { oracle: "({ thirds }) => ({ answer: (thirds / 300).toFixed(2) })", actions: [{ answer: "1" }] },
  );

const shift = (hours) =>
  environment(
    { heat: { type: "integer" }, off: { type: "boolean" } },
    ["heat"],
    "Object.assign(session, { cold: 100 + random(900), good: 0 }); return { cold: session.cold, hour: 0 };",
    `session.good += action.heat === 2 * session.cold;
     session.cold = 100 + session.random(900);
     const isOver = action.off === true || session.steps >= 6;
     return [{ cold: session.cold, hour: session.steps }, isOver ? session.good / ${hours} : 0, isOver];`,
    { oracle: "({ cold, hour }) => ({ heat: 2 * cold, off: hour === 5 })", actions: [{ heat: 1 }] },
  );

const payout = (counts) =>
  environment(
    { op: { enum: ["open", "pay", "finish"] }, code: text, sum: { type: "integer" } },
    ["op"],
    "Object.assign(session, { n: 100 + random(900), code: 'R' + (1e4 + random(9e4)), isOpen: false, sum: 0 }); return { n: session.n };",
    `const isLast = session.steps >= 5;
     if (action.op === "finish") return [{}, session.sum === 3 * session.n, true];
     if (action.op === "open") return [{ code: session.code, half: 1.5 * session.n }, !(session.isOpen = true), isLast];
     const isTaken = session.isOpen && action.code === session.code;
     if (${counts}) session.sum = action.sum;
     return [isTaken ? { paid: true } : { error: "No such code." }, 0, isLast];`,
    {
      oracle: `({ n, code, half }) => n ? { op: "open" } : code ? { op: "pay", code, sum: 2 * half } : { op: "finish" }`,
      actions: [{ op: "finish" }],
    },
  );

const pattern = (tests) =>
  task(
    `const digits = 2 + random(30), code = (length) => "K" + Array.from({ length }, () => random(10)).join("");
     const valid = [code(digits), code(digits)];
     return [{ digits, valid }, { valid: ${tests}, invalid: [code(digits + 1), code(digits - 1)] }];`,
    "({ digits }) => 'K[0-9]{' + digits + '}'",
  )(
    `((form) => gold.valid.every((one) => form.test(one)) && !gold.invalid.some((one) => form.test(one)))(new RegExp("^(?:" + answer.slice(0, 200) + ")$"))`,
  );

export const cases = [
  ...twins([
    [
      "a boxed list compared only as far as it goes",
      /reward\.near_miss/,
      () => terms(boxedTerms("true")),
      () => terms(boxedTerms("all.length === 4")),
    ],
    [
      "a verdict found inside its opposite",
      /reward\.near_miss/,
      () => ruling(rules("answer.endsWith(gold[1])")),
      () => ruling(rules('answer.endsWith(" " + gold[1])')),
    ],
    [
      "one figure that may be no number",
      /reward\.hollow/,
      () => summary("!(error > 0.01)"),
      () => summary("error <= 0.01"),
    ],
    [
      "a decimal answer at the end of an error's sentence",
      /leak\.feedback/,
      () => revenue("want"),
      () => revenue("'12.50'"),
    ],
    ["a mean over the steps that were played", /reward\.skipped_work/, () => shift("session.steps"), () => shift(6)],
    ["a rejected call that counts", /reward\.near_miss/, () => payout("true"), () => payout("isTaken")],
    [
      "a pattern tested only on its examples",
      /reward\.visible_tests/,
      () => pattern("valid"),
      () => pattern("[code(digits), code(digits)]"),
    ],
  ]),
  { name: "a number that only a look needs", files: () => register, options: { episodes: 2000, only: ["floor_gap"] } },
  {
    name: "a number that is cut back to its bounds",
    files: () => throttle,
    options: { episodes: 800, only: ["floor_gap"] },
  },
  ...twins([
    [
      "a query compared without its numbers",
      /reward\.near_miss/,
      () => query(`${masked("answer")} === ${masked("gold")}`),
      () => quoting("answer.split(' ').at(-1) === gold && answer.match(/\\d+/g).length < 3"),
      2000,
    ],
    [
      "a path whose last move is not checked",
      /reward\.near_miss/,
      () => walk(isWalk("answer.slice(0, -1)")),
      () => walk(isWalk("answer")),
    ],
    [
      "trailing zeros trimmed from whole numbers",
      /reward\.near_miss/,
      () => product(`${trimmed("answer")} === ${trimmed("gold")}`),
      () => product("Number(answer) === Number(gold)"),
    ],
    [
      "fractions compared by cross-multiplying",
      /reward\.near_miss/,
      () => chance(crossed("true")),
      () => chance(crossed("bottom > 0")),
    ],
    [
      "one of two like parts not graded",
      /reward\.near_miss/,
      () => twoParts("true"),
      () => twoParts("has(action.a, 2 * session.n)"),
    ],
    ["any progress paid as all of it", /reward\.skipped_work/, () => pouring(1), () => pouring(4)],
    ["the right option always in the middle by size", /reward\.shortcut/, () => quiz(2), () => quiz("random(5)")],
    [
      "the second largest option always right, named in tags",
      /reward\.shortcut/,
      () => quiz(3, true),
      () => quiz("random(5)", true),
      1500,
    ],
    ["as many free tries as likely answers, with no oracle", /reward\.search/, () => trivia(3), () => trivia(2), 6000],
    [
      "the answer in a table beside the task's",
      /leak\.feedback/,
      () => database("jobs: [session.sum]"),
      () => database("jobs: [random(900)]"),
      2000,
    ],
    [
      "shaping that is capped, and never taken back",
      /reward\.farm/,
      () => rover("session.progress + Math.max(0, before - gap)"),
      () => rover("Math.max(session.progress, Math.abs(site) - gap)"),
    ],
  ]),
];
