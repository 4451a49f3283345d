import { once } from "node:events";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { connect, defineEnvironment } from "../../src/runtime/index.js";
import { guess, scripted, tally } from "./samples.js";
import { eventually, latch, sessionsFallTo, start } from "./support.js";

describe("an episode", () => {
  it("runs from reset to done, and no further", async () => {
    await using client = await connect((await start(guess)).url);
    const metadata = { difficulty: "easy" };
    expect(await client.reset({ episode_id: "e", injected_state: { target: 42 } })).toEqual({
      observation: { hint: "start", metadata },
      reward: null,
      done: false,
      metadata,
    });
    expect(await client.step({ guess: 50, metadata: {} })).toEqual({
      observation: { hint: "lower" },
      reward: 0,
      done: false,
    });
    expect(await client.step({ guess: 42 })).toEqual({ observation: { hint: "correct" }, reward: 1, done: true });
    await expect(client.step({ guess: 42 })).rejects.toThrow("The episode is over. Reset");
    expect(await client.state()).toEqual({ episode_id: "e", step_count: 2, tries: 2 });
    await client.reset({ episode_id: "f" });
    expect(await client.state()).toEqual({ episode_id: "f", step_count: 0, tries: 0 });
  });

  it("survives the caller's mistakes, which are named and not logged", async () => {
    const server = await start(guess);
    await using client = await connect(server.url);
    await client.reset({ seed: null, episode_id: "kept", dataset_column: 1 });
    await expect(client.step({ guess: 0 })).rejects.toMatchObject({
      code: "VALIDATION_ERROR",
      message: expect.stringMatching(/^Invalid action: guess: Too small/),
      details: { errors: [{ loc: ["guess"] }] },
    });
    await expect(client.step({ guess: 1, gues: 2 })).rejects.toThrow("gues: unknown key (known: guess)");
    await expect(client.reset({ seed: "7" })).rejects.toThrow('seed: expected a whole number from 0, got "7"');
    await expect(client.reset({ episode_id: "x".repeat(256) })).rejects.toThrow("at most 255");
    await expect(client.reset({ injected_state: {} })).rejects.toThrow("injected_state.target");
    expect(await client.state()).toMatchObject({ episode_id: "kept", step_count: 0 });
    expect(server.lines).toHaveLength(1);
  });

  it("shows only what the schemas name", async () => {
    const secretive = defineEnvironment({
      name: "secretive",
      action: z.object({}),
      observation: z.object({ shown: z.int() }),
      publicState: z.looseObject({ shown: z.int() }),
      reset: () => ({ state: { shown: 1, secret: 2 }, observation: { shown: 1, secret: 2 } }),
      step: ({ state }) => ({ observation: state }),
    });
    await using client = await connect(secretive);
    expect(JSON.stringify([await client.reset(), await client.step({}), await client.state()])).not.toContain("secret");
  });

  it.each([
    [() => Promise.reject(new Error("disk on fire")), "disk on fire"],
    [() => undefined, "step must return { observation, reward, done }, not undefined"],
    [() => ({ observation: 3 }), "Invalid observation from step"],
    [() => ({ observation: {}, reward: Number.NaN }), "NaN as the reward"],
    [() => ({ observation: {}, reward: true }), "true as the reward"],
    [() => ({ observation: {}, done: 1 }), "1 as done"],
    [() => ({ observation: { value: 1n } }), "BigInt"],
  ])("reports and logs the environment's own fault %#", async (step, message) => {
    const server = await start(scripted({ step }));
    await using client = await connect(server.url);
    await expect(client.step({})).rejects.toMatchObject({
      code: "EXECUTION_ERROR",
      message: expect.stringContaining(message),
    });
    expect(server.lines.at(-1)).toContain(message);
    expect((await client.reset()).done).toBe(false);
  });

  it("takes no step after a failed reset, but tries an implied one again", async () => {
    let failures = 0;
    const reset = () => (failures-- > 0 ? Promise.reject(new Error("no database")) : {});
    await using client = await connect((await start(scripted({ reset }))).url);
    failures = 1;
    await expect(client.step({})).rejects.toThrow("no database");
    expect((await client.step({})).reward).toBe(0);
    failures = 1;
    await expect(client.reset()).rejects.toThrow("no database");
    await expect(client.step({})).rejects.toThrow("The last reset failed");
  });
});

describe("cleanups", () => {
  it("run last to first, before the next reset and at the end, though one fails", async () => {
    const events = [];
    const reset = ({ seed, defer }) => {
      events.push(`start ${seed}`);
      defer(() => new Promise(setImmediate).then(() => events.push(`first ${seed}`)));
      defer(() => Promise.reject(new Error("stuck")));
      defer(() => events.push(`last ${seed}`));
      return {};
    };
    const server = await start(scripted({ reset }));
    const client = await connect(server.url);
    await client.reset({ seed: 1 });
    await client.reset({ seed: 2 });
    await server.close();
    expect(events).toEqual(["start 1", "last 1", "first 1", "start 2", "last 2", "first 2"]);
    expect(server.lines.at(-1)).toContain("cleanup failed: Error: stuck");
  });

  it("run for what a reset acquires after its time is up", async () => {
    const [acquired, released] = [latch(), latch()];
    const reset = ({ defer }) => acquired.opened.then(() => defer(() => released.open("released")));
    await using client = await connect((await start(scripted({ reset }), { stepTimeoutMs: 20 })).url);
    await expect(client.reset()).rejects.toThrow("The reset took over 0.02 s");
    acquired.open();
    expect(await released.opened).toBe("released");
  });
});

describe("a running step is aborted", () => {
  it("when its time is up, which loses the episode and not the session", async () => {
    const signals = [];
    const step = ({ action, signal }) => (action.hang ? new Promise(() => signals.push(signal)) : { observation: {} });
    await using client = await connect((await start(scripted({ step, stepTimeoutMs: 20 }))).url);
    await expect(client.step({ hang: true })).rejects.toThrow("The step took over 0.02 s");
    expect(signals[0].aborted).toBe(true);
    await expect(client.step({})).rejects.toThrow("The episode was lost when a step timed out");
    await client.reset();
    expect((await client.step({})).reward).toBe(0);
  });

  it("when its caller leaves, which frees the slot at once", async () => {
    const signals = [];
    const step = async ({ signal }) => {
      signals.push(signal);
      await once(signal, "abort");
      signal.throwIfAborted();
    };
    const server = await start(scripted({ step }));
    const client = await connect(server.url);
    const outcome = client.step({}).catch((error) => error.message);
    await eventually(() => expect(signals).toHaveLength(1));
    await client.close();
    expect(await outcome).toBe("The client is closed.");
    await sessionsFallTo(server, 0);
    expect(signals[0].aborted).toBe(true);
    expect(server.lines).toHaveLength(1);
  });
});

describe("tools through step", () => {
  const call = (tool_name, input) => ({ type: "call_tool", tool_name, arguments: input });

  it("earn reward and end the episode", async () => {
    await using client = await connect(tally);
    await client.reset({ split: "train", index: 0 });
    const { observation } = await client.step({ type: "list_tools" });
    expect(observation.tools[0]).toMatchObject({ name: "add", input_schema: { required: ["n"] } });
    expect(await client.step({ tool_name: "add", arguments: { n: 5 } })).toEqual({
      observation: {
        tool_name: "add",
        result: { content: [{ type: "text", text: "5" }], structured_content: { result: 5 }, data: 5, is_error: false },
        error: null,
      },
      reward: 0,
      done: false,
    });
    expect(await client.step(call("submit"))).toMatchObject({ reward: 1, done: true });
    expect((await client.state()).step_count).toBe(3);
    await expect(client.callTool("submit")).rejects.toThrow("The episode is over");
  });

  it.each([
    [call("toString"), "tool_not_found", "The tools are add, submit"],
    [call("add", { n: "1" }), "invalid_args", "n: Invalid input"],
    [call("submit", { n: 1 }), "invalid_args", "n: unknown key"],
    [call("add", { n: 13 }), "execution_error", "file not found"],
  ])("fail as an observation: %j", async (action, error_type, message) => {
    await using client = await connect((await start(tally)).url);
    expect(await client.step(action)).toMatchObject({
      observation: { result: null, error: { error_type, message: expect.stringContaining(message) } },
      done: false,
    });
  });

  it("end the episode when one times out", async () => {
    const tools = { hang: { description: "", run: () => new Promise(() => {}) } };
    await using client = await connect((await start(scripted({ tools, stepTimeoutMs: 20 }))).url);
    expect(await client.step(call("hang"))).toMatchObject({
      observation: { error: { error_type: "timeout" } },
      done: true,
    });
  });
});

it("picks a task by its coordinates, or by the seed", async () => {
  await using client = await connect(tally);
  const goalOf = async (options) => (await client.reset(options)).observation.goal;
  expect(await goalOf({ index: 1 })).toBe(50);
  expect(await goalOf({ split: "hard", index: 123_456 })).toBe(123_456);
  expect(new Set(await Promise.all([0, 1, 2, 3, 4, 5, 6, 7].map((seed) => goalOf({ seed }))))).toEqual(
    new Set([5, 50]),
  );
  await expect(goalOf({ split: "constructor" })).rejects.toThrow("expected one of train, hard");
  await expect(goalOf({ index: -1 })).rejects.toThrow("among the 2 tasks of train");
});

it("keeps what one episode does to its task from the next", async () => {
  const task = { moves: [], check: () => 1, seen: new Set() };
  const step = ({ state }) => ({ observation: { moves: state.moves.push(state.check() + state.seen.size) } });
  await using client = await connect(
    scripted({ tasks: { train: [Object.assign(task, { self: task })] }, reset: ({ task }) => ({ state: task }), step }),
  );
  for (let episode = 0; episode < 2; episode++) {
    await client.reset();
    expect((await client.step({})).observation).toEqual({ moves: 1 });
  }
});
