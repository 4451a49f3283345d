/** @module-tag long */
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { parse, stringify } from "yaml";
import { HttpSession } from "../../src/play/session/http.js";
import { httpApiOf } from "../../src/play/session/http-api.js";
import { errorIn, resultOf } from "../../src/play/session/http-reply.js";
import { stepResultOf } from "../../src/play/session/result.js";
import { validate } from "../../src/validation/validate.js";
import { fixed } from "../fix/support.js";
import { collected } from "../rollout/support.js";
import { folderWith } from "../support/folders.js";

const LEVELS = ["easy", "medium", "hard"];
const GUESS = { type: "string", enum: ["even", "odd", "both"] };

const object = (properties: object, required = Object.keys(properties)) => ({ type: "object", properties, required });
const body = (schema: object) => ({ requestBody: { content: { "application/json": { schema } } } });
const parameter = (name: string, schema: object, more = {}) => ({ name, in: "query", schema, ...more });
const ACTION = object({ guess: GUESS });
const SEED = { type: "integer" };
const TEXT = { type: "string" };

const openapi = (reset: object, step: object, resetPath = "/reset") => ({
  "GET /openapi.json": {
    paths: { [resetPath]: { post: reset }, "/step": { post: step } },
    components: { schemas: { Action: ACTION } },
  },
});

/** What http-server.cjs is to be like. `manifest` is added to openenv.yaml. None but the first has `/health`. */
const SHAPES = {
  "a bare action, a flat reset, a reward with parts and tasks in the query": {
    action: "bare",
    reply: "flat",
    rewardKey: "score",
    seed: "body",
    level: "query",
    documents: {
      ...openapi(
        { parameters: [parameter("level", TEXT)], ...body(object({ seed: SEED }, [])) },
        body({ $ref: "#/components/schemas/Action" }),
      ),
      "GET /tasks": { tasks: LEVELS.map((id) => ({ id, description: "A number." })) },
      "GET /health": { status: "ok" },
    },
  },
  "a wrapped action, the seed in the query, and a session that it hands out": {
    action: "wrapped",
    seed: "query",
    session: "reply",
    documents: openapi(
      { parameters: [parameter("seed", SEED)] },
      { parameters: [parameter("session_id", TEXT, { required: true })], ...body(object({ action: ACTION })) },
    ),
  },
  "the action in the query, Gym's tuples, and the task in the path": {
    action: "query",
    reply: "tuple",
    seed: "query",
    level: "path",
    needsLevel: true,
    documents: openapi(
      { parameters: [parameter("level", { enum: LEVELS }, { in: "path", required: true }), parameter("seed", SEED)] },
      { parameters: [parameter("guess", GUESS, { required: true })] },
      "/reset/{level}",
    ),
  },
  "a reset that must be told its task and its session": {
    action: "bare",
    reply: "state",
    seed: "body",
    level: "body",
    needsLevel: true,
    session: "client",
    manifest: { tasks: LEVELS.map((id) => ({ id })) },
    documents: openapi(
      body(object({ level: TEXT, session_id: TEXT, seed: SEED })),
      body(object({ guess: GUESS, session_id: TEXT })),
    ),
  },
  "no OpenAPI document, a cookie, and refusals with status 200": {
    action: "wrapped",
    rewardKey: "value",
    seed: "query",
    session: "cookie",
    refusal: 200,
    manifest: { action_space: ACTION },
    documents: {},
  },
};

describe.each(Object.entries(SHAPES))("a server with %s", (_, shape) => {
  const files = {
    "openenv.yaml": stringify({ name: "parity", version: "1.0.0", ...shape.manifest }),
    Dockerfile: 'FROM node:22-slim\nWORKDIR /app\nCOPY . .\nEXPOSE 7860\nCMD ["node", "server.cjs"]\n',
    "server.cjs": readFileSync(new URL("http-server.cjs", import.meta.url), "utf8"),
    "shape.json": JSON.stringify(shape),
  };

  it("has its one fault found, and no other", async () => {
    const { report } = await validate(folderWith(files), { provider: "process", only: ["reward"], episodes: 1 });
    const findings = report.results.flatMap(({ measured }) => measured.findings ?? []);
    expect(findings.filter(({ level }) => level !== "note").map(({ code }) => code)).toEqual([
      ...(shape.session ? [] : ["session.shared"]),
      "reward.constant",
    ]);
    expect(JSON.stringify(findings).includes("the tasks are the 3")).toBe("level" in shape);
  });

  it("gets a block and a plan, and then gives rollouts of each task with the rewards that it paid", async () => {
    const { root, read } = await fixed(files, { provider: "process" });
    expect(parse(read("openenv.yaml")).validation).toMatchObject({
      reward: { range: [0, 1] },
      task_distribution: { generator_seed: 42 },
    });
    expect(JSON.parse(read("validation/runtime.json")).actions).toEqual([{ guess: expect.toBeOneOf(GUESS.enum) }]);

    const { episodes } = await collected(root, {
      sandbox: "process",
      player: "random",
      numEpisodes: 9,
      concurrency: 2,
    });
    const levels = episodes.map(({ messages }) => JSON.parse(messages[0].content).level);
    expect([...new Set(levels)]).toEqual("level" in shape ? LEVELS : ["easy"]);
    const truth = episodes.map(({ messages, extra }) => {
      const { number } = JSON.parse(messages[0].content);
      return Number(extra.actions[0].guess !== (number % 2 === 0 ? "odd" : "even"));
    });
    expect(episodes.map(({ reward }) => reward)).toEqual(truth);
    expect(new Set(truth)).toEqual(new Set([0, 1]));
  });
});

describe("a reply", () => {
  const settings = { seed: 15, numRuns: 300 };
  const observation = fc.dictionary(fc.stringMatching(/^x[a-z]{0,5}$/), fc.jsonValue({ maxDepth: 2 }));
  const number = fc.double({ noNaN: true, noDefaultInfinity: true });
  const rewardForms = [
    (value: number) => value,
    (value: number) => ({ value }),
    (value: number) => ({ progress: 7, score: value, feedback: "Fine." }),
    (value: number) => ({ format_score: 7, total: value }),
    (value: number) => ({ total_reward: 7, step_reward: value }),
    (value: number) => ({ points: value, reason: "Fine." }),
  ];
  const replyForms: ((observation: object, reward: unknown, done: boolean) => unknown)[] = [
    (observation, reward, done) => ({ observation, reward, done, info: {} }),
    (obs, reward, done) => ({ obs, reward, done }),
    (state, reward, done) => ({ state, reward, done, info: {} }),
    (observation, reward, done) => ({ ...observation, reward, done }),
    (observation, reward, done) => ({ observation, reward, terminated: false, truncated: done }),
    (observation, reward, done) => [observation, reward, done, {}],
    (observation, reward, done) => [observation, reward, done, false, {}],
  ];

  it("reads the same in every form", () => {
    const forms = fc.tuple(fc.constantFrom(...replyForms), fc.constantFrom(...rewardForms));
    fc.assert(
      fc.property(observation, number, fc.boolean(), forms, (observation, reward, done, [asReply, asReward]) => {
        const reply = asReply(observation, asReward(reward), done);
        expect(stepResultOf(resultOf(reply))).toEqual({ observation, reward, done });
        expect(errorIn(reply)).toBeUndefined();
      }),
      settings,
    );
  });

  it("always gives an observation, and no reward that it does not hold", () => {
    const key = fc.constantFrom("observation", "obs", "state", "reward", "done", "info", "score", "", "__proto__");
    const { reply } = fc.letrec((tie) => ({
      reply: fc.oneof(
        { maxDepth: 3 },
        fc.jsonValue({ maxDepth: 1 }),
        fc.array(tie("reply")),
        fc.dictionary(key, tie("reply")),
      ),
    }));
    fc.assert(
      fc.property(reply, (sent) => {
        const { observation, reward } = resultOf(sent);
        expect(Object.prototype.toString.call(observation)).toBe("[object Object]");
        if (reward !== null) expect(JSON.stringify(sent)).toContain(JSON.stringify(reward));
      }),
      settings,
    );
  });

  it("is not given one of several parts for its reward", () => {
    const result = resultOf({ observation: {}, reward: { style: 0.2, accuracy: 0.5 }, done: true });
    expect(() => stepResultOf(result)).toThrow(/the reward is .*not a number/);
  });

  it("may carry its reward and its end in the observation", () => {
    expect(resultOf({ observation: { reward: 1, done: true } })).toMatchObject({ reward: 1, done: true });
  });

  it("is no refusal if an error is part of what it shows", () => {
    expect(errorIn({ error: "Reset first.", success: false })).toBe("Reset first.");
    expect(errorIn({ error: "NameError: x", code: "print(x)" })).toBeUndefined();
  });
});

it("of two routes that end alike, takes the one that the manifest names", () => {
  const paths = Object.fromEntries(["/api/reset", "/openenv/reset"].map((path) => [path, { post: {} }]));
  expect(httpApiOf({ paths }).reset.path).toBe("/api/reset");
  expect(httpApiOf({ paths }, { reset: "/openenv/reset" }).reset.path).toBe("/openenv/reset");
});

it("keeps an episode's id in the observation if the reset gave it, and not if the server made it up", async () => {
  const server = createServer((request, response) => {
    const episode_id = new URL(request.url, "http://server").searchParams.get("episode_id") ?? "made-up";
    response.end(JSON.stringify({ episode_id, observation: { episode_id, n: 1 } }));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const api = httpApiOf(openapi({ parameters: [parameter("episode_id", TEXT)] }, {})["GET /openapi.json"]);
  await using session = new HttpSession(`http://127.0.0.1:${server.address().port}`, api, { timeoutMs: 10_000 });
  expect((await session.reset({ episode_id: "own" })).data.observation).toEqual({ episode_id: "own", n: 1 });
  expect((await session.reset({})).data.observation).toEqual({ n: 1 });
});
