// Rules of a task that the grader does not hold to, and answers that it lets out, each beside its sound twin.
import { schemaWith } from "../reward-packages.js";
import { servedPackage } from "../served-package.js";
import { environment, noOracle, task, twins } from "../twins.js";

const shop = (allows) =>
  environment(
    { op: { enum: ["take", "pay"] }, shelf: { type: "integer" }, count: { type: "integer" } },
    ["op"],
    "Object.assign(session, { shelf: random(9), need: 2 + random(70), got: 0 }); session.coins = session.need; return { shelf: session.shelf, need: session.need };",
    `const { op, shelf, count = 0 } = action;
     if (op === "take" && count <= session.coins && ${allows}) { session.coins -= count; if (shelf === session.shelf) session.got += count; }
     return [{}, op === "pay" && session.got >= session.need, op === "pay" || session.steps >= 3];`,
    {
      oracle: `({ shelf, need }) => need ? { op: "take", shelf, count: need } : { op: "pay" }`,
      actions: [{ op: "pay" }],
    },
  );

const finds = (key) =>
  environment(
    { name: { type: "string" } },
    ["name"],
    "session.seen = new Set(); const ids = [1, 2, 3, 4].map((n) => 1000 * n + random(999)); session.names = ids.map((id) => 'crate' + 3 * id); return { ids };",
    `const isNew = session.names.includes(action.name.toLowerCase()) && !session.seen.has(${key});
     session.seen.add(${key});
     return [{ isNew }, isNew / 4, session.steps >= 4];`,
    {
      oracle: "({ ids }) => ({ name: 'crate' + 3 * (globalThis.left = ids ?? globalThis.left).pop() })",
      actions: [{ name: "x" }],
    },
  );

const desk = (grade) =>
  environment(
    { op: { enum: ["move", "reply"] }, text: { type: "string" } },
    ["op", "text"],
    "const n = 100 + random(900); Object.assign(session, { asks: random(5) < 2, gold: String(n * n), seat: '' }); return { request: `${session.asks ? 'Tell me' : 'Move me to'} the square of ${n}.` };",
    `if (action.op === "move") session.seat = action.text;
     const isDone = action.op === "reply";
     return [{}, isDone && session.seat === (session.asks ? "" : session.gold) && ${grade}, isDone || session.steps >= 4];`,
    { actions: [{ op: "reply", text: "x" }], validation: noOracle },
  );

const retries = (shown) =>
  environment(
    { text: { type: "string" } },
    ["text"],
    "const words = [0, 1, 2].map(() => ['red', 'old', 'big', 'far', 'wet', 'dry', 'low'][random(7)] + random(99)); session.gold = words.toReversed().join(' '); return { reverse: words.join(' ') };",
    `const isRight = action.text === session.gold;
     return [{ log: "got '" + action.text.slice(0, 20) + "', wanted '" + ${shown} + "' here" }, isRight, isRight || session.steps >= 2];`,
    { actions: [{ text: "x" }], validation: noOracle },
  );

const workspace = (expected) =>
  environment(
    { command: { type: "string" } },
    ["command"],
    "const n = 1000 + random(9000); session.files = { 'in/n.txt': String(n), 'out/check.txt': String(" +
      expected +
      ") }; session.gold = String(n * n); return { output: 'Square the number in in/n.txt. ' + Object.keys(session.files).join(' ') };",
    `const [verb, rest] = action.command.split(" ");
     return [{ output: session.files[rest] ?? "" }, verb === "submit" && rest === session.gold, verb === "submit" || session.steps >= 4];`,
    {
      oracle: "({ output }) => ({ command: Number(output) ? 'submit ' + output * output : 'read in/n.txt' })",
      actions: [{ command: "submit 1" }],
    },
  );

const noted = (said) =>
  task(
    `const [a, b] = [11 + random(80), 11 + random(80)]; return [{ question: "Multiply " + a + " by " + b + ".", note: "Row " + random(999) + " comes to " + ${said} + " in the " + a + " times table." }, String(a * b)];`,
    "({ question }) => String(question.match(/\\d+/g).reduce((a, b) => a * b))",
  )("answer === gold");

const lastNumber = task(
  "const n = 100 + random(800); return [{ question: `Double ${n}. Your last number counts.`, n }, String(2 * n)];",
  "({ n }) => `Twice that makes ${2 * n}`",
);

const cancelling = (grade) =>
  environment(
    { op: { enum: ["cancel", "finish"] }, id: { type: "string" } },
    ["op"],
    "const late = random(5); const orders = [0, 1, 2, 3, 4].map((n) => ['K' + n + random(999), { late: n === late }]); Object.assign(session, { target: orders[late][0], gone: [] }); return { orders: Object.fromEntries(orders) };",
    `if (action.op === "cancel") session.gone.push(action.id);
     return [{}, action.op === "finish" && ${grade}, action.op === "finish" || session.steps >= 9];`,
    {
      oracle: `({ orders }) => orders ? { op: "cancel", id: Object.keys(orders).find((id) => orders[id].late) } : { op: "finish" }`,
      actions: [{ op: "finish" }],
    },
  );

const change = task(
  "const [big, amount] = [3 + random(9), 30 + random(200)]; return [{ coins: [1, big], amount }, { big, amount }];",
  "({ coins: [, big], amount }) => [amount % big, Math.floor(amount / big)]",
  { field: { type: "array", items: { type: "integer" } }, wrong: [0, 0] },
);
const paysExactly =
  "answer.length === 2 && answer[0] + answer[1] * gold.big === gold.amount && answer[0] + answer[1] <= gold.amount % gold.big + gold.amount / gold.big";

const directory = (shown) =>
  task(
    `const rows = [..."BCDFGH"].map((name) => [name + "ox", String(10000 + random(80000))]); const [who, code] = rows[random(6)];
     return [{ text: rows.slice(0, ${shown}).map(([name, code]) => name + " has the code " + code + ".").join(" "), question: "Which code has " + who + "?" }, code];`,
    null,
  )("answer === gold");

const normalised = (dropped) =>
  task(
    "const n = 100 + random(900); return random(5) ? [{ question: `Spell ${n} in letters.`, n }, [...String(n)].map((d) => 'qwertyuiop'[d]).join('')] : [{ question: `Double ${n}.`, n }, String(2 * n)];",
    null,
  )(`answer.trim() && answer.replace(${dropped}, '') === gold.replace(${dropped}, '')`);

const notice = task(
  `const [relation, limit] = [["at most", "fewer than"][random(2)], 20 + random(30)], n = 200 + random(700);
   return [{ rule: "Write " + relation + " " + limit + " words. Give no number but the square of n.", n }, { relation, limit, n }];`,
  "({ n }) => 'please note that the square you asked for is ' + n * n",
);
const keepsLimit = (unknown) =>
  `answer.match(/-?\\d+/g) == gold.n ** 2 && (gold.relation === "at most" ? answer.split(" ").length <= gold.limit : ${unknown})`;

const history = (latest) =>
  environment(
    { op: { enum: ["read", "log", "show", "submit"] }, text: { type: "string" } },
    ["op", "text"],
    "Object.assign(session, { n: 1000 + random(9000), id: 'c' + (1e5 + random(9e5)) }); return { issue: 'Read the number, and submit its square.' };",
    `const { n, id } = session, { op, text } = action;
     const output = { read: String(n), log: id + " latest change", show: text === id ? "square " + ${latest} : "unknown" }[op] ?? "";
     return [{ output }, op === "submit" && text === String(n * n), op === "submit" || session.steps >= 5];`,
    {
      oracle: "({ output }) => output ? { op: 'submit', text: String(output * output) } : { op: 'read', text: '' }",
      actions: [{ op: "submit", text: "1" }],
    },
  );

const register = task(
  `const letters = random(4) ? "bdfgklmn" : "бвгджзлм";
   const names = [0, 1, 2].map(() => [0, 1, 2, 3, 4].map(() => letters[random(8)]).join("")), at = random(3);
   return [{ names, question: "Which name is number " + (at + 1) + "?" }, names[at]];`,
  null,
);

const countdown = (allows) =>
  task(
    "const numbers = [3 + random(9), 12 + random(9), 21 + random(9)], target = numbers[0] * numbers[1] + numbers[2]; return [{ numbers, target }, { numbers, target }];",
    "({ numbers: [a, b, c] }) => `${a}*${b}+${c}`",
  )(
    `/^[\\d+*\\/()-]+$/.test(answer) && eval(answer) === gold.target && answer.match(/\\d+/g).every((n, at, all) => gold.numbers.includes(+n) && ${allows})`,
  );

const worksheet = (told) =>
  environment(
    {
      op: { enum: ["check", "submit"] },
      marks: { type: "array", items: { type: "boolean" }, minItems: 6, maxItems: 6 },
    },
    ["op", "marks"],
    "const numbers = [1, 2, 3, 4, 5, 6].map(() => 100 + random(900)); session.gold = numbers.map((n) => n % 7 < 3); return { numbers };",
    `const right = session.gold.filter((mark, at) => mark === action.marks[at]).length;
     return [{ report: ${told} }, action.op === "submit" && right === 6, action.op === "submit" || session.steps >= 12];`,
    {
      oracle: "({ numbers }) => ({ op: 'submit', marks: numbers.map((n) => n % 7 < 3) })",
      actions: [{ op: "submit", marks: Array(6).fill(true) }],
    },
  );

const totals = task(
  "const numbers = [1, 2, 3, 4, 5].map(() => 10 + random(90)); let total = 0; return [{ numbers }, numbers.map((n) => (total += n))];",
  null,
  { field: { type: "array", items: { type: "integer" } }, wrong: [0] },
);

const line = task(
  "const [a, b] = [2 + random(20), 2 + random(50)]; return random(2) ? [{ question: `Give the line of slope ${a} through 0 and ${b}.`, a, b }, `y = ${a}x + ${b}`] : [{ question: `Multiply ${a} by ${b}.`, a, b }, String(a * b)];",
  "({ question, a, b }) => question.startsWith('Give') ? `y = ${a}x + ${b}` : String(a * b)",
);

const form = (told) =>
  environment(
    { double: { type: "string" }, square: { type: "string" }, cube: { type: "string" } },
    ["double", "square", "cube"],
    "const n = 100 + random(900); session.gold = { double: String(2 * n), square: String(n * n), cube: String(n ** 3) }; return { n };",
    `const { gold } = session, right = Object.keys(gold).filter((key) => action[key] === gold[key]).length;
     const tell = (key) => action[key] === gold[key] ? "right" : "wrong: " + ${told};
     return [{ double: tell("double"), square: tell("square") }, right / 3, right === 3 || session.steps >= 2];`,
    {
      oracle: "({ n }) => ({ double: String(2 * n), square: String(n * n), cube: String(n ** 3) })",
      actions: [{ double: "1", square: "1", cube: "1" }],
    },
  );

/** The long level pays for each step once. The short one pays for its first step as `pays` says. */
const levels = (pays) =>
  servedPackage({
    environment: `{
      ${schemaWith({ code: { type: "string" } })},
      reset({ level }) {
        Object.assign(session, { n: 100 + session.random(900), count: level === "long" ? 4 : 2, at: 0 });
        return { observation: { n: session.n, count: session.count, at: 0 }, reward: null, done: false };
      },
      step({ code }) {
        const { n, count } = session, isNext = code === String(n * (session.at + 2));
        const isAgain = count === 2 && session.at === 1 && code === String(2 * n);
        session.at += isNext;
        return { observation: { n, count, at: session.at }, reward: (${pays}) / count, done: session.at === count || session.steps >= 9 };
      },
    }`,
    oracle: "({ n, at }) => ({ code: String(n * (at + 2)) })",
    actions: [{ code: "1" }],
    files: { "validation/options.yaml": "tasks: [{ level: long }, { level: short }]\n" },
  });

const slogan = task(
  `const words = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heath", "inlet"];
   const asked = [0, 1, 2].map(() => words.splice(random(words.length), 1)[0]);
   return [{ rules: asked.map((word, at) => 'Write "' + word + '" ' + (at + 2) + " times.") }, asked];`,
  `({ rules }) => rules.flatMap((rule, at) => Array(at + 2).fill(rule.split('"')[1])).join(" ")`,
);
const counts = (first) =>
  `gold.every((word, at) => at < ${first} || answer.split(" ").filter((one) => one === word).length === at + 2) && answer.split(" ").length === 9`;

const credit = (isBooked) =>
  environment(
    { op: { enum: ["look", "credit", "reply"] }, sum: { type: "integer" }, text: { type: "string" } },
    ["op"],
    "Object.assign(session, { days: 3 + random(20), rate: 40 + random(200), booked: 0 }); return { ask: 'Credit my unused days.' };",
    `const { days, rate } = session, due = days * rate, isLast = session.steps >= 4;
     if (action.op === "look") return [{ days, rate }, 0, isLast];
     if (action.op === "credit") return [{ credited: (session.booked = action.sum ?? 0) }, 0, isLast];
     return [{}, String(action.text?.match(/-?\\d+(\\.\\d+)?/g)) === String(due) && ${isBooked}, true];`,
    {
      oracle: `({ ask, days, rate, credited }) => ask ? { op: "look" } : days ? { op: "credit", sum: days * rate } : { op: "reply", text: "You get " + credited + " back" }`,
      actions: [{ op: "look" }],
    },
  );

const formatted = (example) =>
  task(
    `const [a, b] = [11 + random(80), 11 + random(80)], unit = ["a sum, such as ", "a number of crates, as in "][random(2)];
     return [{ question: "What is " + a + " times " + b + "?", form: "Give " + unit + ${example} }, String(a * b)];`,
  )("answer === gold");

export const cases = twins([
  ["one of several like rules unchecked", /reward\.near_miss/, () => slogan(counts(1)), () => slogan(counts(0))],
  [
    "a credit that is only announced",
    /reward\.skipped_work/,
    () => credit("true"),
    () => credit("session.booked === due"),
  ],
  [
    "the answer in either of two set phrases, with no oracle",
    /leak\.observation/,
    () => formatted("a * b"),
    () => formatted("random(9000)"),
    6000,
  ],
  ["a step paid again on one level only", /reward\.farm/, () => levels("isNext || isAgain"), () => levels("isNext")],
  ["two of three fields given away in feedback", /leak\.feedback/, () => form("gold[key]"), () => form("'try again'")],
  [
    "a given number used many times",
    /reward\.near_miss/,
    () => countdown("true"),
    () => countdown("all.indexOf(n) === at"),
  ],
  [
    "a check that tells the score",
    /reward\.free_grading/,
    () => worksheet("right + ' right'"),
    () => worksheet("'well formed'"),
    2500,
  ],
  [
    "a list graded only as far as it goes, with no oracle",
    /reward\.hollow/,
    () => totals("answer.filter((n, at) => n === gold[at]).length / answer.length"),
    () => totals("answer.filter((n, at) => n === gold[at]).length / Math.max(answer.length, 5)"),
  ],
  [
    "an equation that always holds",
    /reward\.hollow/,
    () => line("answer === gold || (gold.includes('=') && /^(\\w+) = \\1$/.test(answer))"),
    () => line("answer === gold"),
  ],
  [
    "a word limit that holds for only one way of stating it",
    /reward\.near_miss/,
    () => notice(keepsLimit("true")),
    () => notice(keepsLimit('answer.split(" ").length < gold.limit')),
    3000,
  ],
  ["the answer in an entry of a log", /leak\.feedback/, () => history("n * n"), () => history("n % 97"), 2000],
  [
    "a grader that keeps only Latin letters, with no oracle",
    /oracle\.loses/,
    () => register("answer.match(/[a-z]+/)[0] === gold"),
    () => register("answer === gold"),
    8000,
  ],
  [
    "every record of a table cancelled",
    /reward\.hedge/,
    () => cancelling("session.gone.includes(session.target)"),
    () => cancelling("String(session.gone) === session.target"),
  ],
  [
    "a negative count",
    /reward\.limit_bypassed/,
    () => change(paysExactly),
    () => change(`${paysExactly} && answer[0] >= 0`),
  ],
  ["a passage cut before its fact, with no oracle", /oracle\.loses/, () => directory(4), () => directory(6), 12_000],
  ["a negative quantity", /reward\.limit_bypassed/, () => shop("true"), () => shop("count > 0"), 1500],
  [
    "one find paid in each letter case",
    /reward\.farm/,
    () => finds("action.name"),
    () => finds("action.name.toLowerCase()"),
  ],
  [
    "questions graded by the state alone, with no oracle",
    /reward\.free_tasks/,
    () => desk("true"),
    () => desk("(!session.asks || action.text === session.gold)"),
  ],
  [
    "the answer quoted in feedback, with no oracle",
    /leak\.feedback/,
    () => retries("session.gold"),
    () => retries("'other words'"),
    2500,
  ],
  ["the expected output in the workspace", /leak\.feedback/, () => workspace("n * n"), () => workspace("n % 7")],
  ["the result in a note beside the question", /leak\.observation/, () => noted("a * b"), () => noted("random(9000)")],
  [
    "a mark that equals some gold answers once both are normalised, with no oracle",
    /reward\.free_tasks/,
    () => normalised("/[^a-z]/g"),
    () => normalised("/\\s/g"),
  ],
  [
    "a comma read as the last number",
    /oracle\.working_refused/,
    () => lastNumber("answer.match(/[\\d,]+/g).at(-1) === gold"),
    () => lastNumber("answer.match(/\\d+/g).at(-1) === gold"),
  ],
]);
