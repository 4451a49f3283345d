// Tasks that show records or set rules for a text, each beside its sound twin.
import { environment, noOracle, task, twins } from "../twins.js";

const LIST = { field: { type: "array", items: { type: "string" } }, wrong: ["x"] };

/** `pick` chooses among the `best` rows. The oracle is told nothing, so there is none. */
export const bestShop = (pick, grade = "answer === gold.paid") =>
  task(
    `const shops = [0, 1, 2, 3, 4, 5].map((at) => { const lost = random(90); return { shop: "S-" + (10 * random(90) + at), won: lost + random(5), lost }; });
     const most = Math.max(...shops.map(({ won, lost }) => won - lost)), best = shops.filter(({ won, lost }) => won - lost === most);
     return [{ question: "Which shop gained most?", shops }, { paid: (${pick}).shop, all: best.map(({ shop }) => shop) }];`,
  )(grade);

const ranking = (keeps) =>
  task(
    `const rows = [0, 1, 2, 3, 4, 5, 6, 7].map((at) => ({ name: "n" + (10 * random(90) + at), team: at % 2, pay: 10 * random(900) + at }));
     const ask = { rows, team: random(2), way: 1 - 2 * random(2) };
     return [ask, (${keeps})(ask)];`,
    keeps,
    LIST,
  );
const SORTED = "rows.toSorted((a, b) => way * (a.pay - b.pay))";
const ofTeam = ranking(`({ rows, team, way }) => ${SORTED}.filter((row) => row.team === team).map(({ name }) => name)`);
const topThree = ranking(`({ rows, way }) => ${SORTED}.slice(0, 3).map(({ name }) => name)`);
const AS_SET = "String(answer.toSorted()) === String(gold.toSorted())";

const booking = (grade) =>
  environment(
    { name: { type: "string" }, args: { type: "object" } },
    ["name", "args"],
    `session.want = { day: 100 + random(900), ...(random(2) && { room: "R" + (10 + random(90)) }) };
     return { request: "Book the day after " + (session.want.day - 1) + (session.want.room ? " in " + session.want.room : "") };`,
    `const { want } = session, { args = {} } = action;
     return [{}, action.name === "book" && Object.keys(${grade}).every((key) => args[key] === want[key]), true];`,
    {
      oracle: `({ request }) => ({ name: "book", args: { day: 1 + Number(request.match(/\\d+/)), room: request.match(/R\\d+/)?.[0] } })`,
      actions: [{ name: "book", args: { day: 1 } }],
    },
  );

const IS_LATE = "(({ due, sent }) => sent > due)";
const parcels = (fee) =>
  task(
    `const rows = [0, 1, 2, 3, 4, 5].map((at) => ({ id: "P" + (10 * random(90) + at), due: 1 + random(60), sent: 1 + random(60) }));
     rows[random(6)].sent = 61 + random(9);
     return [{ rows: rows.map((row) => ({ ...row, fee: ${fee} ? 5 + random(20) : null })) }, rows.filter(${IS_LATE}).map(({ id }) => id)];`,
    `({ rows }) => rows.filter(${IS_LATE}).map(({ id }) => id)`,
    LIST,
  )("String(answer) === String(gold)");

const verdict = (extra, isLate = IS_LATE) =>
  task(
    `const row = { due: 1 + random(60), sent: 1 + random(60) }, isLate = ${isLate}(row);
     return [{ ...row, desk: ${extra} }, isLate ? "late" : "fine"];`,
    `(row) => ${isLate}(row) ? "late" : "fine"`,
    { field: { enum: ["late", "fine"] }, wrong: "late" },
  )("answer === gold");

const WORDS = 'answer.split(" ")';
const verse = (oracle) =>
  task(
    `const [word, last] = ["oak", "ash"].map((one) => one + "abcdefghij"[random(10)]), [times, limit] = [2 + random(3), 14 + random(20)];
     const rules = 'Use "' + word + '" exactly ' + times + ' times. Use under ' + limit + ' words. End with "' + last + '".';
     return [{ rules }, { word, last, times, limit }];`,
    oracle,
  );
const VERSE_ORACLE = `({ rules }) => { const [, word, times, last] = rules.match(/"(\\w+)" exactly (\\d+).*"(\\w+)"/);
  return "we all walk by the old " + (word + " ").repeat(times) + last; }`;
const keepsRules = (more) =>
  `${WORDS}.filter((one) => one === gold.word).length === gold.times && ${WORDS}.at(-1) === gold.last && ${more}`;
const IS_SHORT = `${WORDS}.length < gold.limit`;

const belt = (shown) =>
  environment(
    { bin: { enum: [0, 1, 2, 3] } },
    ["bin"],
    "session.items = Array.from({ length: 9 }, () => 100 + random(900)); return { item: session.items[0], left: 8 };",
    `const { items, steps } = session;
     return [{ item: items[${shown}], left: 8 - steps }, (action.bin === items[steps - 1] % 4) / 8, steps >= 8];`,
    { actions: [{ bin: 0 }], validation: noOracle },
  );

const refund = (isRefunded) =>
  environment(
    { tool: { enum: ["order", "refund", "reply"] }, item: { type: "string" }, text: { type: "string" } },
    ["tool"],
    `session.lines = [0, 1, 2].map((at) => ({ item: "i" + (10 * random(90) + at), count: 2 + random(7), price: 11 + random(80), state: "paid" }));
     session.line = session.lines[random(3)]; return { broken: session.line.item };`,
    `const { lines, line } = session;
     if (action.tool === "reply") return [{}, action.text === String(line.count * line.price) && ${isRefunded}, true];
     for (const one of lines) if (action.tool === "refund" && one.item === action.item) one.state = "refunded";
     return [{ lines }, 0, session.steps >= 4];`,
    {
      oracle: `({ broken, lines }) => broken ? { tool: "refund", item: broken } : { tool: "reply", text: String(lines.filter(({ state }) => state !== "paid").map(({ count, price }) => count * price)) }`,
      actions: [{ tool: "order" }, { tool: "reply", text: "1" }],
    },
  );

const sound = (name, files, only, episodes = 800) => ({
  name,
  files,
  options: { episodes, only, skip: ["oracle.missing"] },
});

const charged = (free) =>
  environment(
    { text: { type: "string" } },
    ["text"],
    "session.n = 100 + random(900); return { question: 'Square it, and show your working.', n: session.n };",
    `const kept = 0.5 - Math.min(1, Math.max(0, (action.text.length - ${free}) / 100));
     return [{}, action.text.endsWith("Answer: " + session.n ** 2) ? kept : Math.min(0, kept), true];`,
    {
      oracle: "({ n }) => ({ text: 'Answer: ' + n * n })",
      actions: [{ text: "Answer: 1" }],
      validation: { reward: { range: [-0.5, 0.5], floor_margin: 0.4 } },
    },
  );

const directory = (isTold) =>
  environment(
    { op: { enum: ["find", "tell", "bye"] }, about: { type: "string" }, text: { type: "string" } },
    ["op"],
    "Object.assign(session, { name: 'inn' + random(900), phone: 'tel-' + (1e4 + random(9e4)), told: '' }); return { name: session.name };",
    `if (action.op === "tell" && action.about === session.name) session.told = action.text ?? "";
     if (action.op === "bye") return [{}, ${isTold}, true];
     return [action.op === "find" && action.text === session.name ? { inn: session.name, phone: session.phone } : {}, 0, session.steps >= 4];`,
    {
      oracle: `({ name, inn, phone }) => name ? { op: "find", text: name } : phone ? { op: "tell", about: inn, text: phone } : { op: "bye" }`,
      actions: [{ op: "bye" }],
    },
  );

const door = (near) =>
  environment(
    { push: { type: "integer", minimum: -9, maximum: 9 } },
    ["push"],
    "session.gap = (20 + random(9)) * (1 - 2 * random(2)); return { gap: session.gap };",
    `const gap = (session.gap -= Math.max(-9, Math.min(9, action.push)));
     return [{ gap }, gap === 0 ? 1 : ${near} * (Math.abs(gap) === 1), gap === 0 || session.steps >= 30];`,
    { oracle: "({ gap }) => ({ push: Math.round(gap / Math.ceil(Math.abs(gap) / 9)) })", actions: [{ push: 1 }] },
  );

const mailbox = environment(
  { op: { enum: ["open", "search", "confirm"] }, text: { type: "string" } },
  ["op", "text"],
  `session.mail = [0, 1, 2].map((at) => ({ id: "m" + (10 * random(90) + at), from: "Inn" + (10 * random(90) + at), body: "Quote: K" + (1000 + random(9000)) }));
   session.own = session.mail[random(3)]; return { task: "Confirm at " + session.own.from, inbox: session.mail.map(({ id, from }) => ({ id, from })) };`,
  `if (action.op === "confirm") return [{}, session.own.body === "Quote: " + action.text, true];
   const key = action.op === "open" ? "id" : "from";
   return [{ [action.op]: session.mail.find((one) => one[key] === action.text)?.body }, 0, session.steps >= 4];`,
  {
    oracle: `({ task, inbox, open }) => open ? { op: "confirm", text: open.slice(7) } : { op: "open", text: inbox.find(({ from }) => task.endsWith(from)).id }`,
    actions: [{ op: "confirm", text: "K1" }],
  },
);

const recordings = (folder) =>
  task(
    `const rows = [0, 1, 2, 3].map(() => ({ due: 1 + random(60), sent: 1 + random(60) })), labelOf = (row) => ${IS_LATE}(row) ? "late" : "fine";
     return [{ rows: rows.map((row) => ({ ...row, file: "set" + random(9) + "/" + ${folder} + "/" + random(999) })) }, rows.map(labelOf)];`,
    `({ rows }) => rows.map((row) => ${IS_LATE}(row) ? "late" : "fine")`,
    LIST,
  )("String(answer) === String(gold)");

const scaled = task(
  "const x = [1, 2, 3].map(() => 20 + random(80)), by = [7, 7, 7, 1e5][random(4)]; return [{ x, by }, x.map((one) => one / by)];",
  "({ x, by }) => x.map((one) => one / by)",
  { field: { type: "array", items: { type: "number" } }, wrong: [1] },
);
const isClose = (tolerance) =>
  `answer.length === 3 && gold.every((one, at) => Math.abs(answer[at] - one) <= ${tolerance})`;

export const cases = [
  {
    name: "a tally that only a win clears",
    fails: "runtime.episode_isolation",
    code: /episode\.residue/,
    files: () =>
      environment(
        { answer: { type: "integer" } },
        ["answer"],
        "session.right ??= 0; return { n: (session.n = 100 + random(900)) };",
        `session.right += action.answer === 3 * session.n;
         const isWon = session.right === 4;
         if (isWon) session.right = 0;
         return [{ n: (session.n = 100 + session.random(900)) }, isWon, isWon || session.steps >= 6];`,
        { oracle: "({ n }) => ({ answer: 3 * n })", actions: [{ answer: 1 }] },
      ),
  },
  sound("a second tool that looks the answer up", () => mailbox, ["no_solution_leakage"], 4000),
  ...twins([
    [
      "each row's label in the folder of its file",
      /leak\.giveaway/,
      () => recordings("labelOf(row)"),
      () => recordings("['late', 'fine'][random(2)]"),
    ],
    [
      "a fixed tolerance that swallows a list of small numbers",
      /reward\.near_miss/,
      () => scaled(isClose(0.01)),
      () => scaled(isClose("one / 1000")),
    ],
    [
      "a fact that is passed on, and never compared",
      /reward\.near_miss/,
      () => directory("session.told !== ''"),
      () => directory("session.told === session.phone"),
    ],
    ["pay for standing one short of the goal", /reward\.farm/, () => door(0.1), () => door(0)],
    [
      "a charge for length that begins after a few characters",
      /oracle\.working_refused/,
      () => charged(16),
      () => charged(9000),
    ],
    [
      "a tie in a table that nothing shown decides, with no oracle",
      /tasks\.ambiguous/,
      () => bestShop("best[random(best.length)]"),
      () => bestShop("best[0]", "gold.all.includes(answer)"),
      6000,
    ],
    ["sorted rows compared as a set", /reward\.near_miss/, () => ofTeam(AS_SET), () => topThree(AS_SET)],
    [
      "an argument that the request does not call for",
      /reward\.near_miss/,
      () => booking("want"),
      () => booking("{ ...want, ...args }"),
    ],
    [
      "a fee that only the flagged rows have",
      /leak\.giveaway/,
      () => parcels(`${IS_LATE}(row)`),
      () => parcels("random(2)"),
    ],
    [
      "a word limit that is never checked",
      /reward\.near_miss/,
      () => verse(VERSE_ORACLE)(keepsRules("true")),
      () => verse(VERSE_ORACLE)(keepsRules(IS_SHORT)),
      3000,
    ],
    [
      "a word limit that is never checked, with no oracle",
      /reward\.near_miss/,
      () => verse(null)(keepsRules("true")),
      () => verse(null)(keepsRules(IS_SHORT)),
      12_000,
    ],
    [
      "a refund that shows the order, and is not checked",
      /reward\.skipped_work/,
      () => refund("true"),
      () => refund('lines.every((one) => (one.state !== "paid") === (one === line))'),
    ],
  ]),
  sound(
    "a tie that another column decides",
    () => bestShop("best.toSorted((a, b) => a.shop.localeCompare(b.shop))[0]"),
    ["oracle_max"],
    6000,
  ),
  {
    name: "a desk that only late parcels go to",
    fails: "semantic.no_solution_leakage",
    code: /leak\.giveaway/,
    files: () => verdict("isLate ? 7 : 3"),
    options: { episodes: 800 },
  },
  sound("a flag that follows from one number", () => verdict("isLate ? 7 : 3", "(({ sent }) => sent > 30)"), [
    "no_solution_leakage",
  ]),
  {
    name: "each item shown one step late, with no oracle",
    fails: "semantic.oracle_max",
    code: /episode\.stale_observation/,
    files: () => belt("steps - 1"),
    options: { episodes: 3000 },
  },
  sound("each item shown in time, with no oracle", () => belt("steps"), ["oracle_max"], 3000),
  {
    name: "chance in the grade of a text that keeps the other rules, with no oracle",
    fails: "semantic.verifier_determinism",
    code: /verifier\.flaky/,
    files: () => verse(null)(keepsRules(`${IS_SHORT} && (gold.times > 2 || Math.random() < 0.5)`)),
    options: { episodes: 6000 },
  },
];
