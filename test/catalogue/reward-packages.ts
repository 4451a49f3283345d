import { servedPackage } from "./served-package.js";

/** The source of a `schema` member whose action has these fields. */
export const schemaWith = (properties, required = Object.keys(properties)) =>
  `schema: ${JSON.stringify({
    action: { type: "object", properties, required },
    observation: { type: "object" },
    state: { type: "object" },
  })}`;

/** The sums task, with `extra` (source; `answer` is in scope) merged into the reset's observation. */
export const sumsShowing = (extra, changes = {}) =>
  servedPackage({
    environment: `{ reset() {
      const result = base.reset(), { answer } = session;
      return { ...result, observation: { ...result.observation, ...${extra} } };
    } }`,
    ...changes,
  });

/** The sums task with another reward; `isRight` and `answer` are in scope. */
export const sumsPaying = (reward, changes = {}) =>
  servedPackage({
    environment: `{ step({ answer }) {
      const result = base.step({ answer }), isRight = result.reward === 1;
      return { ...result, reward: ${reward} };
    } }`,
    ...changes,
  });

/** A task of one step. `draw` is the body of a function that returns `[observation, answer]`; `random` is in scope. */
export const oneQuestion = (draw, oracle, { field = { type: "string" }, wrong = "x", ...changes } = {}) =>
  servedPackage({
    environment: `{
      ${schemaWith({ answer: field })},
      reset() {
        const [observation, answer] = ((random) => { ${draw} })(session.random);
        session.answer = answer;
        return { observation, reward: null, done: false };
      },
      step: ({ answer }) => ({ observation: { was: session.answer }, reward: Number(answer === session.answer), done: true }),
    }`,
    oracle: `(observation) => ({ answer: (${oracle})(observation) })`,
    actions: [{ answer: wrong }],
    ...changes,
  });

/** Four options for a sum, the right one at index `place` (source). */
export const multipleChoice = (place, { shown = "", field = { enum: ["A", "B", "C", "D"] } } = {}) =>
  oneQuestion(
    `const [a, b, at] = [random(50), random(50), ${place}];
     return [{ a, b, options: [0, 1, 2, 3].map((index) => a + b + index - at), ${shown} }, "ABCD"[at]];`,
    '({ a, b, options }) => "ABCD"[options.indexOf(a + b)]',
    { field, wrong: "B" },
  );

/** A walk to a goal some steps away. `reward` has `gain`, `isThere` and `isOver` in scope; `shown` joins each observation. */
export const walk = (reward, { shown = "", ...changes } = {}) =>
  servedPackage({
    environment: `{
      ${schemaWith({ move: { enum: ["left", "right", "up", "down", "wait"] } })},
      reset() {
        const far = () => (1 + session.random(2)) * (session.random(2) ? 1 : -1);
        Object.assign(session, { x: far(), y: far() });
        session.start = session.nearest = Math.abs(session.x) + Math.abs(session.y);
        return { observation: { x: session.x, y: session.y, ${shown} }, reward: 0, done: false };
      },
      step({ move }) {
        session.x += { left: -1, right: 1 }[move] ?? 0;
        session.y += { up: -1, down: 1 }[move] ?? 0;
        const distance = Math.abs(session.x) + Math.abs(session.y);
        const gain = Math.max(0, session.nearest - distance) / session.start;
        session.nearest = Math.min(session.nearest, distance);
        const [isThere, isOver] = [distance === 0, session.steps >= 12];
        return { observation: { x: session.x, y: session.y, ${shown} }, reward: ${reward}, done: isThere || isOver };
      },
    }`,
    oracle: '({ x, y }) => ({ move: x ? (x > 0 ? "left" : "right") : y > 0 ? "up" : "down" })',
    actions: [{ move: "left" }, { move: "up" }],
    ...changes,
  });

/** Guess a number from 1 to 6. `feedback` is merged into each step's observation. */
export const guessingGame = (feedback = "{}") =>
  servedPackage({
    environment: `{
      ${schemaWith({ guess: { type: "integer", minimum: 1, maximum: 6 } })},
      reset() {
        Object.assign(session, { target: 1 + session.random(6), low: 1, high: 6 });
        return { observation: { low: 1, high: 6 }, reward: null, done: false };
      },
      step({ guess }) {
        const { target } = session;
        if (guess < target) session.low = Math.max(session.low, guess + 1);
        if (guess > target) session.high = Math.min(session.high, guess - 1);
        const observation = { low: session.low, high: session.high, ...${feedback} };
        return { observation, reward: Number(guess === target), done: guess === target || session.steps >= 3 };
      },
    }`,
    oracle: "({ low, high }) => ({ guess: Math.floor((low + high) / 2) })",
    actions: [{ guess: 3 }, { guess: 5 }],
  });

/** The sums task behind MCP tools. `peek` is the source of what the tool `notes` returns, for `reward`. */
export const sumsWithTools = (peek, reward = 0) =>
  servedPackage({
    environment: `{
      ${schemaWith({ type: { const: "call_tool" }, tool_name: { type: "string" }, arguments: { type: "object" } })},
      tools: ["notes", { name: "submit", inputSchema: { type: "object", properties: { answer: { type: "string" } }, required: ["answer"] } }],
      step({ tool_name, arguments: given }) {
        if (tool_name === "submit") return base.step(given);
        return { observation: { result: ${peek} }, reward: ${reward}, done: false };
      },
    }`,
    oracle: `({ question }) => ({ type: "call_tool", tool_name: "submit", arguments: { answer: String(eval(question.slice(8, -1))) } })`,
    actions: [{ type: "call_tool", tool_name: "submit", arguments: { answer: "1" } }],
  });

/** The sums task with an injected oracle; `inject` is what its reset does with `injected_state`. */
export const injectedSums = (inject) =>
  servedPackage({
    environment: `{ reset({ injected_state }) { const result = base.reset(); ${inject}; return result; } }`,
    validation: {
      capabilities: { set_state: true, oracle: { form: "injected_state", location: "validation/solved.json" } },
    },
    files: { "validation/solved.json": '{"answer": "1"}', "validation/oracle.cjs": undefined },
  });

/** The sums task, scored by a judge whose score for a right answer is `score`. */
export const judgedSums = (score) =>
  sumsPaying(`isRight ? ${score} : 0`, {
    validation: {
      reward: { oracle_tolerance: 0.1, variance_tolerance: 0.01 },
      judge: { model: "a-judge", version: "1" },
      capabilities: { llm_judged: true },
    },
  });
