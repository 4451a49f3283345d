import { once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, it, onTestFinished } from "vitest";
import { addressOf } from "../../src/runtime/client/address.js";
import { connect } from "../../src/runtime/index.js";
import { guess } from "./samples.js";
import { eventually, latch, mockServer, sessionsFallTo, start } from "./support.js";

const observation = (data) => ({ type: "observation", data: { observation: {}, ...data } });

describe("addresses", () => {
  it.each([
    ["localhost:8000", "ws://localhost:8000/ws"],
    [" http://127.0.0.1:1/web/\r\n", "ws://127.0.0.1:1/ws"],
    ["WSS://example.org/env/ws?key=1", "wss://example.org/env/ws?key=1"],
    ["example.org/env", "ws://example.org/env/ws"],
    ["localhost/env", "ws://localhost/env/ws"],
    ["Owner/my_env.v2", "wss://owner-my-env-v2.hf.space/ws"],
    ["https://huggingface.co/spaces/owner/demo/tree/main", "wss://owner-demo.hf.space/ws"],
  ])("%j is %s", (target, socket) => expect(addressOf(target, {}).socket).toBe(socket));

  it.each(["", "ftp://example.org", "http://a b", `owner/${"n".repeat(60)}`])("%j is refused", (target) => {
    expect(() => addressOf(target, {})).toThrow(/^Cannot connect to/);
  });

  it.each([
    ["ftp://me:s3cret@example.org", {}],
    ["http://me:s3cret@a b/?key=s3cret", {}],
    ["http://me:s3cret/x@example.org:port", {}],
    ["localhost", { token: "s3cret\nmore" }],
    ["localhost", { headers: { "x-key": "s3cret\nmore" } }],
  ])("refuses %j with %j, and quotes no secret", (target, options) => {
    expect(() => addressOf(target, options)).toThrow(/^Cannot connect to (?!.*s3cret)/s);
  });

  it("takes a password with a bare percent sign", () => {
    expect(addressOf("http://me:100%@example.org", {}).headers.authorization).toBe(`Basic ${btoa("me:100%")}`);
  });

  it("moves a login out of the address, which messages quote", () => {
    expect(addressOf("http://me:p%40ss@example.org", {})).toMatchObject({
      base: "http://example.org",
      headers: { authorization: `Basic ${btoa("me:p@ss")}` },
    });
  });
});

describe("replies", () => {
  const resultOf = async (reply) => {
    await using client = await connect((await mockServer((_, send) => send(reply))).url);
    return await client.step({});
  };

  it.each([
    [
      { reward: 1, done: true },
      { reward: 1, done: true },
    ],
    [{}, { reward: null, done: false }],
    [{ reward: true }, { reward: 1 }],
    [{ observation: { reward: 5, done: true } }, { reward: null, done: false }],
    [{ observation: { metadata: { a: 1 } }, metadata: null }, { metadata: { a: 1 } }],
  ])("%j is read from the envelope", async (data, expected) => {
    expect(await resultOf(observation(data))).toMatchObject(expected);
  });

  it.each([
    "<html>",
    "null",
    '{"type": "observation", "data": {"observation": {}, "reward": NaN}}',
    { type: "state", data: {} },
    observation({ reward: "1" }),
    observation({ observation: 1 }),
  ])("%j is a protocol error", (reply) => expect(resultOf(reply)).rejects.toMatchObject({ code: "PROTOCOL_ERROR" }));

  it("may hold the bare NaN and Infinity that Python writes", async () => {
    const reply = '{"type": "observation", "data": {"observation": {"a": [NaN, -Infinity], "b": "\\" NaN"}}}';
    expect((await resultOf(reply)).observation).toEqual({ a: [Number.NaN, Number.NEGATIVE_INFINITY], b: '" NaN' });
  });

  it("never pairs a call with a late one", async () => {
    const late = [];
    const server = await mockServer((_, send) => late.push(send));
    await using client = await connect(server.url, { timeoutMs: 20 });
    const lost = { code: "TIMEOUT", message: expect.stringContaining("The episode is lost") };
    await expect(client.step({})).rejects.toMatchObject(lost);
    for (const send of late) send(observation({ reward: 1 }));
    await expect(client.step({})).rejects.toMatchObject(lost);
    await eventually(() => expect(server.clients.size).toBe(0));
  });

  it("never pairs a call with one that nobody asked for", async () => {
    const server = await mockServer((_, send) => [1, 2].map((reward) => send(observation({ reward }))));
    await using client = await connect(server.url);
    expect((await client.step({})).reward).toBe(1);
    await eventually(() => expect(server.clients.size).toBe(0));
    await expect(client.step({})).rejects.toMatchObject({ code: "PROTOCOL_ERROR" });
  });

  it("may not be larger than the limit", async () => {
    await using client = await connect((await start(guess)).url, { maxMessageBytes: 10 });
    await expect(client.reset()).rejects.toThrow("maxMessageBytes");
  });
});

it("names keepalive when pings go unanswered, and can do without it", async () => {
  const server = await mockServer((_, send) => send(observation({ reward: 1 })), { autoPong: false });
  await using patient = await connect(server.url, { pingIntervalMs: 0 });
  await using pinging = await connect(server.url, { pingIntervalMs: 10 });
  await eventually(() => expect(server.clients.size).toBe(1));
  await expect(pinging.step({})).rejects.toThrow(/keepalive.*pingIntervalMs/);
  expect((await patient.step({})).reward).toBe(1);
});

describe("a failed connection says why", () => {
  async function httpServer(answer) {
    const server = createServer(answer);
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    return `http://127.0.0.1:${server.address().port}`;
  }

  it("when the server has stopped", async () => {
    const server = await start(guess);
    const client = await connect(server.url);
    await server.close();
    await eventually(() => expect(client.reset()).rejects.toThrow("The server shut down"));
    await expect(connect(server.url)).rejects.toThrow(/ECONNREFUSED.*Is the server running/);
  });

  it("when it speaks HTTP alone", async () => {
    const url = await httpServer(({ url }, response) =>
      response.writeHead(url === "/health" ? 200 : 404).end('{"status":"healthy"}'),
    );
    await expect(connect(url)).rejects.toThrow("The server is up, but has no /ws");
  });

  it("when it is something else", async () => {
    await expect(connect(await httpServer((_, response) => response.end("<html>")))).rejects.toThrow(
      "not look like an OpenEnv server",
    );
  });

  it("when it never answers, or the caller gives up", async () => {
    const asked = latch();
    const url = await httpServer(asked.open);
    const controller = new AbortController();
    const abandoned = connect(url, { signal: controller.signal, connectTimeoutMs: 0 });
    await asked.opened;
    controller.abort(new Error("never mind"));
    await expect(abandoned).rejects.toThrow("never mind");
    await expect(connect(url, { connectTimeoutMs: 20 })).rejects.toThrow("no answer in 0.02 s");
  });
});

it("ends its session when its signal is aborted", async () => {
  const server = await start(guess);
  const controller = new AbortController();
  const client = await connect(server.url, { signal: controller.signal });
  controller.abort(new Error("stop"));
  await expect(client.reset()).rejects.toThrow("stop");
  await sessionsFallTo(server, 0);
});
