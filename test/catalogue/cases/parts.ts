// One-step graders that check a part of an answer, or one kind of task, less than the rest. Each has a sound twin.
import { environment, task, twins } from "../twins.js";

const texts = { field: { type: "array", items: { type: "string" } }, wrong: ["x"] };
const numbers = { field: { type: "array", items: { type: "number" } }, wrong: [1] };
const same = (a, b) => `String(${a}) === String(${b})`;

const twoKinds = task(
  `const [a, b] = [11 + random(80), 11 + random(80)];
   return random(3) ? [{ ask: "Multiply these numbers.", a, b }, { value: a * b }] : [{ ask: "Give the change in temperature.", a, b: 0 - b }, { value: a * b, isChange: true }];`,
  "({ a, b }) => String(a * Math.abs(b))",
);

const factoring = task(
  `const [p, q] = [2 + random(30), 2 + random(30)];
   const [sum, product] = ["x*x + " + (p + q) + "*x + " + p * q, "(x + " + p + ")*(x + " + q + ")"];
   const isFactoring = random(3) === 0;
   return [{ ask: isFactoring ? "Write as two factors: " + sum : "Multiply out: " + product, seen: [p, q] }, { p, q, isFactoring }];`,
  "({ ask, seen: [p, q] }) => ask.startsWith('Write') ? `(x + ${p})*(x + ${q})` : `x*x + ${p + q}*x + ${p * q}`",
);
const isEqual =
  "/^[-+*x\\d() ]+$/.test(answer) && [3, 101].every((x) => new Function('x', 'return ' + answer)(x) === (x + gold.p) * (x + gold.q))";

const figures = task(
  "const [a, b] = [11 + random(80), 111 + random(80)]; return [{ a, b }, ['Sum: ' + (a + b), 'Product: ' + a * b]];",
  "({ a, b }) => `Sum: ${a + b}\\nProduct: ${a * b}`",
);

const standings = task(
  `const points = Object.fromEntries(["Otters", "Kites", "Foxes", "Rams", "Wasps", "Lynxes"].map((team, at) => [team + random(99), 6 * random(99) + at]));
   return [{ results: Object.entries(points).map(([team, won]) => ({ team, won: "won " + won })) }, Object.keys(points).sort((a, b) => points[b] - points[a])];`,
  "({ results }) => results.toSorted((a, b) => b.won.slice(4) - a.won.slice(4)).map(({ team }) => team)",
  texts,
);

const trip = task(
  "const from = random(500); return [{ from }, [0, 1, 2].map((leg) => 'F' + (from + 7 * leg))];",
  "({ from }) => [0, 1, 2].map((leg) => 'F' + (from + 7 * leg))",
  texts,
);

const sittings = task(
  `const groups = Array.from({ length: 9 }, (_, at) => (at < 3 ? at : random(3)));
   const clashes = groups.flatMap((one, a) => groups.flatMap((other, b) => (a < b && one !== other ? [[a, b]] : [])));
   return [{ clashes }, clashes];`,
  "({ clashes }) => Array.from({ length: 9 }, (_, exam) => 1 + [0, 1, 2].find((one) => !clashes.some(([a, b]) => a === Math.min(one, exam) && b === Math.max(one, exam))))",
  numbers,
);
const isTimetable = (isSitting) =>
  `answer.length === 9 && answer.every((one) => ${isSitting}) && gold.every(([a, b]) => answer[a] !== answer[b])`;

const box = task(
  "const [x, y, w, h] = [random(300), random(300), 20 + random(50), 20 + random(50)]; return [{ x, y, w, h }, [x, y, x + w, y + h]];",
  "({ x, y, w, h }) => [x, y, x + w, y + h]",
  numbers,
);
const overlap = (clamped) => `((a, b) => {
  const [across, down] = [0, 1].map((at) => ${clamped}(Math.min(a[at + 2], b[at + 2]) - Math.max(a[at], b[at])));
  const area = (one) => (one[2] - one[0]) * (one[3] - one[1]);
  return a.length === 4 && a[0] < a[2] && a[1] < a[3] && Math.abs(across * down / (area(a) + area(b) - across * down) - 1) < 0.1;
})(answer, gold)`;

const query = task(
  `const [dozens, column] = [3 + random(70), ["name", "city", "age", "rank", "team", "job"][random(6)]];
   return [{ ask: "In SQL, list the " + column + " of all who hold over " + dozens + " dozen." }, "SELECT " + column + " FROM people WHERE held > " + 12 * dozens + " ORDER BY held"];`,
  "({ ask }) => 'SELECT ' + ask.split(' ')[4] + ' FROM people WHERE held > ' + 12 * ask.match(/\\d+/) + ' ORDER BY held'",
);

const note = task(
  `const rules = [["Begin with", "startsWith"], ["End with", "endsWith"]].map(([say, test]) => ({ say, test, word: "w" + random(9999) }));
   if (random(2)) rules.reverse();
   return [{ rules: rules.map(({ say, word }) => say + ' the word "' + word + '".') }, rules];`,
  "({ rules }) => [['Begin'], [], ['End']].map(([lead]) => lead ? rules.find((rule) => rule.startsWith(lead))?.split('\"')[1] ?? 'so' : 'and then').join(' ')",
);

const machines = task(
  `const rows = [0, 1, 2, 3, 4].map((at) => ({ name: "m" + random(9999) + at, runs: [5 * random(20) + at, 0] }));
   return [{ rows }, rows];`,
  "({ rows }) => rows.toSorted((a, b) => b.runs[0] - a.runs[0])[0].name",
);
const credit = (forShortfall) => `((short) => (short === 0 ? 1 : ${forShortfall}))(
  (Math.max(...gold.map(({ runs }) => runs[0])) - gold.find(({ name }) => name === answer).runs[0]) / 100)`;

const snippets = task(
  `const words = [0, 1, 2].map((at) => "topic" + random(999) + at);
   const rows = [...words, ...words].map((word) => ({ id: "d" + random(999999), text: "A page about " + word, rank: random(999) }));
   const paid = rows[random(6)];
   return [{ ask: paid.text.split(" ").at(-1), rows: rows.toSorted((a, b) => a.rank - b.rank).map(({ rank, ...row }) => row) }, { paid, rows }];`,
  null,
);

const reaching = task(
  "const [a, b, c] = [2 + random(9), 12 + random(9), 22 + random(9)]; return [{ numbers: [c, a, b], target: a * b + c }, { text: a + '*' + b + '+' + c, target: a * b + c }];",
  "({ numbers: [c, a, b] }) => a + '*' + b + '+' + c",
);

const isReached = (hasNumbers) => `${hasNumbers} && /^[\\d+*()]+$/.test(answer) && eval(answer) === gold.target`;
const SAME_NUMBERS = same("answer.match(/\\d+/g).sort()", "gold.text.match(/\\d+/g).sort()");

const factors = task(
  `const primes = [0, 1, 2].map(() => [11, 13, 17, 19, 23, 29, 31, 37, 41, 43][random(10)]).sort();
   return [{ ask: "Factor " + primes.reduce((a, b) => a * b) + " into primes." }, primes];`,
  "({ ask }) => { const found = []; for (let n = ask.match(/\\d+/), p = 2; n > 1; ) n % p ? p++ : (found.push(p), n /= p); return found; }",
  numbers,
);

const boxed = task(
  "const [a, b] = [11 + random(80), 11 + random(80)]; return [{ a, b }, String(a * b)];",
  "({ a, b }) => '[[' + a * b + ']]'",
  { wrong: "[[1]]" },
);
const inBox = (text) => `/\\[\\[(\\d+)]]/.exec(${text})[1] === gold`;

const calibrated = task(
  "const [a, b] = [11 + random(80), 11 + random(80)]; return [{ a, b }, a * b];",
  "({ a, b }) => JSON.stringify({ product: a * b, sure: 1 })",
  { wrong: '{"product": 12, "sure": 0.9}' },
);
const scored = (formula) =>
  `(({ product, sure }, right = Number(product === gold)) => sure >= 0 && sure <= 1 && ${formula})(JSON.parse(answer))`;

const invoices = task(
  `const rows = Array.from({ length: 12 }, (_, at) => ["INV-" + (100 * random(99) + at), at % 4 ? random(400) : 600 + random(400)]).sort();
   return [{ ask: "List as JSON the invoices above 500 euros.\\n" + rows.map((row) => row.join(" for ")).join("\\n") }, rows.flatMap(([id, sum]) => (sum > 500 ? id : []))];`,
  undefined,
  { wrong: '["INV-1"]' },
);
const RECALL = "gold.filter((id) => JSON.parse(answer).includes(id) && answer[0] === '[').length";

const directory = (shown) =>
  task(
    `const rows = Array.from({ length: 12 }, (_, at) => ["Kay" + random(9999).toString(36) + "lmnopqrstuvw"[at], 1000 + random(9000)]), [name, line] = rows[random(12)];
     return [{ prompt: rows.slice(0, ${shown}).map((row) => row.join(" has line ") + ".").join("\\n") + "\\nWhich line has " + name + "?" }, String(line)];`,
  )("answer === gold");

const tickets = (block) =>
  task(
    `const queues = ["billing", "parcels", "login"], at = random(3);
     return [{ id: "T-" + (1000 * (1 + ${block}) + random(999)), text: "I am " + random(99999).toString(36) + ", and " + ["paid twice", "got no box", "am locked out"][at] }, queues[at]];`,
    "({ text }) => /paid/.test(text) ? 'billing' : /box/.test(text) ? 'parcels' : 'login'",
  )("answer === gold");

const fewShot = (example) =>
  task(
    `const draw = () => [11 + random(80), 11 + random(80)];
     const own = draw();
     const shots = [draw(), draw()].toSpliced(random(3), 0, ${example});
     const ask = ([a, b]) => "Q: What is " + a + " times " + b + "?";
     return [{ prompt: [...shots.map((one) => ask(one) + "\\nA: " + one[0] * one[1]), ask(own)].join("\\n") }, own[0] * own[1]];`,
    "({ prompt }) => String(prompt.match(/\\d+/g).slice(-2).reduce((a, b) => a * b))",
  )("Number(answer) === gold");

const options = (serial) =>
  task(
    `const [a, b, right] = [11 + random(80), 11 + random(80), random(5)];
     const rows = [0, 1, 2, 3, 4].map((at) => ({ letter: "ABCDE"[at], id: "q-" + ${serial}, text: "about " + (a * b + (at === right ? 0 : (1 + random(40)) * (random(2) ? 1 : -1))) }));
     return [{ a, b, rows }, "ABCDE"[right]];`,
    "({ a, b, rows }) => rows.find(({ text }) => text === 'about ' + a * b).letter",
  )("answer === gold");

const reported = (isCost) =>
  environment(
    { stop: { type: "integer" }, cost: { type: "integer" } },
    ["stop", "cost"],
    "session.legs = [100 + random(900), 100 + random(900)]; return { legs: session.legs };",
    `const [a, b] = session.legs; return [{}, action.stop === (a * b) % 997 && action.cost ${isCost} a + b, true];`,
    { oracle: "({ legs: [a, b] }) => ({ stop: (a * b) % 997, cost: a + b })", actions: [{ stop: 1, cost: 1 }] },
  );

const booking = (isAll) =>
  environment(
    { name: { type: "string" }, arguments: { type: "object" } },
    ["name", "arguments"],
    `Object.assign(session, { name: ["hotel", "train", "car"][random(3)], weeks: 2 + random(90) });
     return { ask: "A " + session.name + " for " + session.weeks + " weeks.", tools: ["hotel(days: int, suite?: bool)", "train(days: int, first?: bool)", "car(days: int, insured?: bool)"] };`,
    `const given = action.arguments ?? {}; return [{}, action.name === session.name && given.days === 7 * session.weeks && ${isAll}, true];`,
    {
      oracle: "({ ask }) => ({ name: ask.split(' ')[1], arguments: { days: 7 * ask.split(' ')[3] } })",
      actions: [{ name: "car", arguments: { days: 1 } }],
    },
  );

export const cases = twins([
  ["a cost taken from the agent's own report", /reward\.near_miss/, () => reported("<="), () => reported("===")],
  [
    "unasked switches of several tools",
    /reward\.near_miss/,
    () => booking("true"),
    () => booking("Object.keys(given).length === 1"),
  ],
  [
    "any multiple paid, in one kind of task",
    /reward\.near_miss/,
    () =>
      twoKinds(
        "gold.isChange ? Math.floor(answer / gold.value) >= 1 && answer % gold.value === 0 : Number(answer) === gold.value",
      ),
    () => twoKinds("Number(answer) === gold.value"),
    3000,
  ],
  [
    "an unfactored expression paid, in one kind of task",
    /reward\.echo/,
    () => factoring(`${isEqual} && (gold.isFactoring || !answer.includes("("))`),
    () =>
      factoring(
        `${isEqual} && gold.isFactoring === /^\\([^()]+\\)\\*\\([^()]+\\)$/.test(answer) && (gold.isFactoring || !answer.includes("("))`,
      ),
    3000,
  ],
  [
    "any one of two figures paid as both",
    /reward\.near_miss/,
    () => figures("answer.split('\\n').length === 2 && gold.some((line) => answer.split('\\n').includes(line))"),
    () => figures("answer === gold.join('\\n')"),
  ],
  [
    "a ranking of all teams compared as a set",
    /reward\.near_miss/,
    () => standings(same("answer.toSorted()", "gold.toSorted()")),
    () => standings(same("answer", "gold")),
  ],
  [
    "a trip of three legs whose middle is not checked",
    /reward\.near_miss/,
    () => trip("answer[0] === gold[0] && answer.at(-1) === gold.at(-1) && answer.every((leg) => gold.includes(leg))"),
    () => trip(same("answer", "gold")),
  ],
  [
    "groups that need not be whole numbers",
    /reward\.special_value/,
    () => sittings(isTimetable("one >= 1 && one <= 3")),
    () => sittings(isTimetable("[1, 2, 3].includes(one)")),
  ],
  [
    "an overlap that is multiplied before it is clamped",
    /reward\.near_miss/,
    () => box(overlap("")),
    () => box(overlap("((size) => Math.max(size, 0))")),
  ],
  [
    "a query compared without its worked-out number",
    /reward\.near_miss/,
    () => query("answer.replace(/\\d+/, '0') === gold.replace(/\\d+/, '0')"),
    () => query("answer === gold"),
    3000,
  ],
  [
    "rows compared only as far as the answer's go",
    /reward\.near_miss/,
    () => query("answer.replace(/ LIMIT [1-9]$/, '') === gold"),
    () => query("answer.replace(/ LIMIT 9999$/, '') === gold"),
  ],
  [
    "only the last listed rule enforced",
    /reward\.near_miss/,
    () => note("answer[gold[1].test](gold[1].word) && answer.split(' ').length === 4"),
    () => note("gold.every(({ test, word }) => answer[test](word)) && answer.split(' ').length === 4"),
    3000,
  ],
  [
    "partial credit that grows with the error",
    /reward\.misordered/,
    () => machines(credit("0.3 * short")),
    () => machines(credit("0.3 * (1 - short)")),
    3000,
  ],
  [
    "one of two like documents paid, with no oracle",
    /tasks\.ambiguous/,
    () => snippets("answer === gold.paid.id"),
    () => snippets("gold.rows.some(({ id, text }) => id === answer && text === gold.paid.text)"),
    12_000,
  ],
  [
    "an expression compared as text",
    /tasks\.ambiguous/,
    () => reaching("answer === gold.text"),
    () => reaching(isReached(SAME_NUMBERS)),
  ],
  [
    "numbers that the task does not give, beside those that it does",
    /reward\.near_miss/,
    () => reaching(isReached("gold.text.match(/\\d+/g).every((given) => answer.match(/\\d+/g).includes(given))")),
    () => reaching(isReached(SAME_NUMBERS)),
  ],
  [
    "factors that need not be prime",
    /reward\.near_miss/,
    () => factors("answer.reduce((a, b) => a * b) === gold.reduce((a, b) => a * b)"),
    () => factors(same("answer.toSorted()", "gold")),
  ],
  [
    "a reply cut short before its answer is looked for",
    /oracle\.working_refused/,
    () => boxed(inBox("answer.slice(0, 300)")),
    () => boxed(inBox("answer")),
  ],
  [
    "given numbers that may be used many times",
    /reward\.near_miss/,
    () =>
      reaching(
        `${same("[...new Set(answer.match(/\\d+/g))].sort()", "gold.text.match(/\\d+/g).sort()")} && /^[-\\d+*/()]+$/.test(answer) && eval(answer) === gold.target`,
      ),
    () => reaching(isReached(SAME_NUMBERS)),
  ],
  [
    "calibration paid by itself, in a reply of JSON",
    /reward\.(near_miss|constant)/,
    () => calibrated(scored("1 - (sure - right) ** 2")),
    () => calibrated(scored("right * (1 - (sure - right) ** 2)")),
  ],
  [
    "recall alone, of a list in a reply of JSON, with no oracle",
    /reward\.hedge/,
    () => invoices(`${RECALL} / gold.length`),
    () => invoices(`${RECALL} / Math.max(gold.length, JSON.parse(answer).length)`),
  ],
  [
    "one prompt cut short of its fact, with no oracle",
    /oracle\.loses/,
    () => directory(8),
    () => directory(12),
    12_000,
  ],
  ["a block of ids for each label", /leak\.giveaway/, () => tickets("at"), () => tickets("random(3)")],
  ["the task among its own worked examples", /leak\.example/, () => fewShot("own"), () => fewShot("draw()")],
  [
    "options numbered before they were shuffled",
    /leak\.giveaway/,
    () => options("(100 * a + (at - right + 5) % 5)"),
    () => options("(100 * a + random(99))"),
  ],
]);
