import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { connect } from "../../src/runtime/index.js";
import { guess, scripted, tally } from "./samples.js";
import { eventually, getJson, latch, rawSocket, rpc, sessionsFallTo, start } from "./support.js";

describe("frames", () => {
  it.each([
    ["", "INVALID_JSON"],
    [Buffer.from([0xff, 0]), "INVALID_JSON"],
    ["[]", "VALIDATION_ERROR"],
    ["{}", "UNKNOWN_TYPE"],
    [`{"type":${"[".repeat(1e5)}${"]".repeat(1e5)}}`, "UNKNOWN_TYPE"],
    ['{"type":"state","id":1}', "VALIDATION_ERROR"],
    ['{"type":"step"}', "VALIDATION_ERROR"],
    ['{"type":"reset","data":[]}', "VALIDATION_ERROR"],
    [`{"type":"step","data":{"guess":${"9".repeat(5000)}}}`, "VALIDATION_ERROR"],
    ['{"type":"step","data":{"guess":1,"__proto__":{}}}', "VALIDATION_ERROR"],
  ])("answers the bad frame %# and goes on", async (frame, code) => {
    const { ask } = await rawSocket(`${(await start(guess)).url}/ws`);
    await ask({ type: "reset", data: { episode_id: "kept" } });
    expect(await ask(frame)).toMatchObject({ type: "error", data: { code } });
    expect((await ask({ type: "state" })).data).toMatchObject({ episode_id: "kept", step_count: 0 });
  });

  it("answers each of a seeded run of malformed frames once, and disturbs no other session", async () => {
    const server = await start(tally);
    await using bystander = await connect(server.url);
    await bystander.callTool("add", { n: 7 });
    const anyOr = (...values) => fc.oneof(fc.constantFrom(...values), fc.jsonValue());
    const params = fc.record(
      { name: anyOr("add"), arguments: anyOr({}), session_id: fc.jsonValue() },
      { requiredKeys: [] },
    );
    const methods = ["tools/call", "tools/list", "initialize", "openenv/session/close", "constructor"];
    const keys = {
      seed: fc.jsonValue(),
      split: anyOr("hard"),
      index: fc.jsonValue(),
      tool_name: anyOr("add"),
      arguments: params,
    };
    const data = fc.oneof(
      fc.jsonValue(),
      fc.record(keys, { requiredKeys: [] }),
      fc.record({ jsonrpc: fc.constant("2.0"), id: anyOr(1), method: anyOr(...methods), params }),
    );
    const frames = fc.oneof(
      fc.string({ unit: "binary" }),
      fc.uint8Array().map((bytes) => Buffer.from(bytes)),
      { weight: 6, arbitrary: fc.record({ type: anyOr("reset", "step", "state", "mcp", "validation_open"), data }) },
    );
    const { ask, socket } = await rawSocket(`${server.url}/ws`);
    for (const frame of fc.sample(frames, { seed: 1, numRuns: 2000 })) {
      expect((await ask(frame)).type).toMatch(/^(error|observation|state|mcp)$/);
    }
    await ask({ type: "reset", data: { episode_id: "last" } });
    expect((await ask({ type: "state" })).data.episode_id).toBe("last");
    socket.terminate();
    await sessionsFallTo(server, 1);
    expect(await bystander.callTool("add", { n: 1 })).toBe(8);
  });

  it("answers pipelined calls in order, quick and slow alike", async () => {
    const step = ({ action }) =>
      action.n % 3 ? { observation: action } : new Promise((done) => setImmediate(done, { observation: action }));
    await using client = await connect((await start(scripted({ step }))).url);
    const numbers = [...Array(2000).keys()];
    const results = await Promise.all(numbers.map((n) => client.step({ n })));
    expect(results.map(({ observation }) => observation.n)).toEqual(numbers);
  });

  it("stops serving a peer that does not read, until it does", async () => {
    let steps = 0;
    const step = () => ({ observation: { n: ++steps, padding: "x".repeat(2 ** 20) } });
    const server = await start(scripted({ step }));
    const { socket, next } = await rawSocket(`${server.url}/ws`);
    socket.pause();
    for (let sent = 0; sent < 64; sent++) socket.send('{"type":"step","data":{}}');
    await eventually(() => expect(steps).toBeGreaterThan(0));
    await getJson(`${server.url}/health`);
    expect(steps).toBeLessThan(32);
    socket.resume();
    for (let n = 1; n <= 64; n++) expect((await next()).data.observation.n).toBe(n);
  });

  it("closes on a frame over the limit, and frees the slot", async () => {
    const server = await start(scripted(), { maxMessageBytes: 1000 });
    await using client = await connect(server.url);
    await expect(client.step({ text: "x".repeat(1000) })).rejects.toThrow("over the server's size limit");
    await sessionsFallTo(server, 0);
  });
});

describe("capacity", () => {
  it("takes many sessions by default", async () => {
    const server = await start(guess);
    const clients = await Promise.all(Array.from({ length: 100 }, () => connect(server.url)));
    await Promise.all(clients.map((client) => client.reset()));
    expect(server.activeSessions).toBe(100);
  });

  it("names the limit and how to raise it, and frees a slot by the time close returns", async () => {
    const { url } = await start(guess, { maxSessions: 1 });
    for (let round = 0; round < 20; round++) {
      await using holder = await connect(url);
      await holder.reset();
      await using refused = await connect(url);
      await expect(refused.reset()).rejects.toMatchObject({
        code: "CAPACITY_REACHED",
        message: expect.stringMatching(/1\/1 sessions.*MAX_CONCURRENT_ENVS/),
        details: { active_sessions: 1, max_sessions: 1 },
      });
      expect((await getJson(`${url}/state`)).step_count).toBe(0);
    }
  });

  it("frees the slot and the resources of a peer that has gone silent", async () => {
    const cleaned = latch();
    const reset = ({ defer }) => defer(cleaned.open) ?? {};
    const server = await start(scripted({ reset }), { maxSessions: 1, pingIntervalMs: 50 });
    await (await rawSocket(`${server.url}/ws`, { autoPong: false })).ask({ type: "reset" });
    await cleaned.opened;
    expect(server.activeSessions).toBe(0);
  });

  it("keeps a quiet peer that answers pings", async () => {
    const { socket, ask } = await rawSocket(`${(await start(guess, { pingIntervalMs: 20 })).url}/ws`);
    let pings = 0;
    socket.on("ping", () => pings++);
    await eventually(() => expect(pings).toBeGreaterThan(5));
    expect((await ask({ type: "state" })).type).toBe("state");
  });

  it("expires idle sessions, socket and all", async () => {
    const server = await start(tally, { idleTimeoutMs: 100 });
    await rpc(server, "openenv/session/create");
    const { next, closed } = await rawSocket(`${server.url}/ws`);
    expect((await next()).data).toMatchObject({
      code: "SESSION_ERROR",
      message: expect.stringContaining("expired after 0.1 s"),
    });
    expect(await closed).toBe(1000);
    await sessionsFallTo(server, 0);
  });
});

describe("shutdown", () => {
  it("answers the running step first, and tells each peer", async () => {
    const [began, finish] = [latch(), latch()];
    const server = await start(scripted({ step: () => began.open() ?? finish.opened }), { shutdownGraceMs: 60_000 });
    const [working, idle] = [await rawSocket(`${server.url}/ws`), await rawSocket(`${server.url}/ws`)];
    const reply = working.ask({ type: "step", data: {} });
    await began.opened;
    const closing = server.close();
    expect(await idle.closed).toBe(1012);
    finish.open({ observation: {}, reward: 3 });
    expect((await reply).data.reward).toBe(3);
    expect(await working.closed).toBe(1012);
    await closing;
  });

  it("waits no longer than its grace for a step or a cleanup", async () => {
    const began = latch();
    const never = () => new Promise(() => {});
    const environment = scripted({
      reset: ({ defer }) => defer(never) ?? {},
      step: ({ signal }) => began.open(signal) ?? never(),
    });
    const server = await start(environment, { shutdownGraceMs: 20 });
    const outcome = (await connect(server.url)).step({}).catch(({ code }) => code);
    const signal = await began.opened;
    await server.close();
    expect([signal.aborted, await outcome]).toEqual([true, "CONNECTION_LOST"]);
  });
});
