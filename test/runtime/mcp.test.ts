import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { describe, expect, it, onTestFinished } from "vitest";
import { connect, defineEnvironment } from "../../src/runtime/index.js";
import { guess, scripted, tally } from "./samples.js";
import { getJson, post, rawSocket, rpc, sessionsFallTo, start } from "./support.js";

async function sdkClient({ url }) {
  const client = new Client({ name: "test", version: "1" });
  const transport = new StreamableHTTPClientTransport(new URL(`${url}/mcp`));
  await client.connect(transport);
  onTestFinished(() => client.close());
  return { client, transport };
}

describe("the official MCP SDK", () => {
  it("lists and calls tools, in a session of its own", async () => {
    const server = await start(tally, { mode: "production" });
    const [{ client, transport }, other] = [await sdkClient(server), await sdkClient(server)];
    const add = (caller, n) => caller.callTool({ name: "add", arguments: { n } });
    expect(client.getServerVersion().name).toBe("Tally Up");
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(["add", "submit"]);
    await add(client, 2);
    await add(other.client, 100);
    expect(await add(client, 3)).toEqual({
      content: [{ type: "text", text: "5" }],
      structuredContent: { result: 5 },
      isError: false,
    });
    expect(await add(client, 13)).toEqual({ content: [{ type: "text", text: "file not found" }], isError: true });
    expect(await add(client, "x")).toMatchObject({ isError: true });
    await expect(client.callTool({ name: "reset" })).rejects.toMatchObject({ code: -32602 });
    expect(await client.ping()).toEqual({});

    const ended = { "mcp-session-id": transport.sessionId };
    await transport.terminateSession();
    expect(server.activeSessions).toBe(1);
    expect((await post(`${server.url}/mcp`, { jsonrpc: "2.0", id: 1, method: "ping" }, ended)).status).toBe(404);
  });

  it("finds no tools where there are none, and hears of a full server", async () => {
    const server = await start(guess, { maxSessions: 1 });
    expect((await (await sdkClient(server)).client.listTools()).tools).toEqual([]);
    await expect(sdkClient(server)).rejects.toThrow("Server at capacity");
  });
});

it("answers a later version of MCP with the plain 400 on which its clients fall back", async () => {
  const server = await start(tally);
  const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "add", arguments: { n: 1 } } };
  const statusFor = async (version) =>
    (await post(`${server.url}/mcp`, call, { "mcp-protocol-version": version })).status;
  expect([await statusFor("2026-07-28"), await statusFor("2025-11-25")]).toEqual([400, 200]);
});

describe("the reference's dialect", () => {
  const add = (n, session_id) => ({ name: "add", arguments: { n }, session_id });

  it("keeps state in a named session, which a socket can attach to", async () => {
    const server = await start(tally);
    const { session_id } = (await rpc(server, "openenv/session/create")).result;
    expect((await rpc(server, "tools/call", add(2, session_id))).result.data).toBe(2);
    expect((await rpc(server, "tools/call", add(9))).result.data).toBe(9);
    {
      await using attached = await connect(server.url, { sessionId: session_id });
      expect(await attached.callTool("add", { n: 1 })).toBe(3);
      await using second = await connect(server.url, { sessionId: session_id });
      await expect(second.state()).rejects.toThrow("has a socket already");
    }
    const again = await connect(server.url, { sessionId: session_id });
    expect((await rpc(server, "openenv/session/close", { session_id })).result).toEqual({
      session_id,
      closed: false,
      closing: true,
    });
    expect(await again.callTool("add", { n: 1 })).toBe(4);
    await again.close();
    expect(server.activeSessions).toBe(0);
    expect((await rpc(server, "tools/list", { session_id })).error.code).toBe(-32602);
  });

  it("has the calls of one session take turns", async () => {
    let running = 0;
    const run = async () => {
      const result = ++running;
      await new Promise((resolve) => setTimeout(resolve, 5));
      running--;
      return { result };
    };
    const server = await start(scripted({ tools: { count: { description: "", run } } }));
    const { session_id } = (await rpc(server, "openenv/session/create")).result;
    const replies = await Promise.all([1, 2, 3, 4].map(() => rpc(server, "tools/call", { name: "count", session_id })));
    expect(replies.map(({ result }) => result.data)).toEqual([1, 1, 1, 1]);
  });

  it("is spoken on the /mcp socket", async () => {
    const server = await start(tally, { maxSessions: 1 });
    const { ask, socket } = await rawSocket(`${server.url}/mcp`);
    const call = (method, params) => ask({ jsonrpc: "2.0", id: "a", method, params });
    await call("tools/call", add(2));
    expect(await call("tools/call", add(2))).toMatchObject({ id: "a", result: { data: 4 } });
    expect((await call("openenv/session/close", (await call("openenv/session/create")).result)).error.code).toBe(
      -32600,
    );
    const full = { code: -32000, data: { active_sessions: 1, max_sessions: 1 } };
    expect((await (await rawSocket(`${server.url}/mcp`)).next()).error).toMatchObject(full);
    expect((await rpc(server, "openenv/session/create")).error).toMatchObject(full);
    socket.close();
    await sessionsFallTo(server, 0);
  });

  it.each([
    ["{", -32700],
    [[], -32700],
    [{}, -32600],
    [{ jsonrpc: "2.0", id: 1, method: "toString" }, -32601],
    [{ jsonrpc: "2.0", id: 1, method: "tools/call" }, -32602],
    [{ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "nope" } }, -32603],
  ])("answers %j with %d", async (body, code) => {
    expect(await post(`${(await start(tally)).url}/mcp`, body)).toMatchObject({
      status: 200,
      body: { jsonrpc: "2.0", error: { code } },
    });
  });

  it("says that there are no tools in the words that validators know", async () => {
    expect((await rpc(await start(guess), "tools/list")).error).toMatchObject({
      code: -32603,
      message: "Environment does not support MCP",
    });
  });
});

it("gives an agent the tools in production, and no reset, step or state by any route", async () => {
  const { url } = await start(tally, { mode: "production" });
  await using client = await connect(url);
  for (const call of [client.reset(), client.state(), client.step({ type: "list_tools" })].map((it) =>
    it.catch(String),
  )) {
    expect(await call).toContain("production mode");
  }
  expect(await client.callTool("submit")).toEqual({ total: 0 });
  expect([(await post(`${url}/reset`)).status, (await post(`${url}/step`)).status]).toEqual([404, 404]);
  expect(await getJson(`${url}/state`)).toEqual({ detail: "Not Found" });
});

it.each(["simulation", "production"])("offers a tool that is tied to %s in that mode alone", async (mode) => {
  const tool = (mode) => ({ description: "", mode, run: () => ({ result: 1 }) });
  const tools = { always: tool(), simulation: tool("simulation"), production: tool("production") };
  await using client = await connect((await start(scripted({ tools }), { mode })).url);
  expect((await client.listTools()).map(({ name }) => name)).toEqual(["always", mode]);
  await expect(client.callTool(mode === "production" ? "simulation" : "production")).rejects.toThrow("Unknown tool");
});

it("says so when a mode leaves nothing to serve", async () => {
  const peek = { description: "", mode: "simulation", run: () => ({ result: 1 }) };
  await expect(start(defineEnvironment({ name: "a", tools: { peek } }), { mode: "production" })).rejects.toThrow(
    "a has no step function, and no tool for production mode.",
  );
});
