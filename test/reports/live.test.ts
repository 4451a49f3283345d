import { once } from "node:events";
import { createServer } from "node:http";
import { execa } from "execa";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { WebSocketServer } from "ws";
import { spaceAt } from "../../src/play/wire/address.js";
import { serve } from "../../src/runtime/index.js";
import { validateServer } from "../../src/validation/live/index.js";
import { guess, tally } from "../runtime/samples.js";
import { openenv } from "../support/cli.js";
import { startHub, TOKENS } from "../support/hub/index.js";
import { describeWith, reference, referenceBin } from "../support/peers.js";

const PATIENT = { timeoutMs: 60_000 };
const TOKEN = "a-token-of-no-known-shape";

const ROUTES = {
  "/openapi.json": { info: { version: "1.0.0" }, paths: { "/reset": {}, "/step": {}, "/state": {} } },
  "/health": { status: "healthy" },
  "/metadata": { name: "mock", description: "A mock." },
  "/schema": {
    action: { type: "object", properties: { n: { type: "integer" } }, required: ["n"] },
    observation: {},
    state: {},
  },
  "/mcp": { jsonrpc: "2.0" },
};

const routes =
  (changes = {}) =>
  (request, response) => {
    const body = { ...ROUTES, ...changes }[request.url];
    response.writeHead(body === undefined ? 404 : 200).end(JSON.stringify(body ?? { detail: "Not Found" }));
  };
const always = (status, body, headers) => (_, response) => response.writeHead(status, headers).end(body);

/** A server on loopback. `frames` maps a frame's type to its reply, and without it there is no socket. */
async function mock(handler, frames) {
  const server = createServer(handler);
  const sockets = frames && new WebSocketServer({ server });
  const replies = {
    reset: result(),
    step: result({ reward: 1, done: true }),
    state: { type: "state", data: {} },
    ...frames,
  };
  sockets?.on("connection", (socket) =>
    socket.on("message", (raw) => {
      const reply = replies[JSON.parse(raw).type];
      if (reply) socket.send(typeof reply === "string" ? reply : JSON.stringify(reply));
    }),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

const result = (changes) => ({ type: "observation", data: { observation: {}, reward: null, done: false, ...changes } });
const error = (code, message) => ({ type: "error", data: { code, message } });
const ours = (environment, options) => serve(environment, { port: 0, handleSignals: false, log() {}, ...options });

async function onlyFinding(url, options = PATIENT) {
  const { rows, verdict } = await validateServer(url, options);
  const findings = rows.filter(({ status }) => status !== "pass").flatMap((row) => row.findings);
  expect(findings).toHaveLength(1);
  return { verdict, text: `${findings[0].message} ${findings[0].fix}` };
}

afterEach(() => vi.unstubAllEnvs());

describe("a sound server", () => {
  it.each([
    ["actions", guess],
    ["tools", tally],
  ])("with %s passes, having played an episode, and gets its one session back", async (_, environment) => {
    await using server = await ours(environment, { maxSessions: 1 });
    const { verdict, document } = await validateServer(`${server.url.replace("http://", "")}//`, PATIENT);
    expect([verdict, document.target, document.summary.passed_count]).toEqual(["pass", server.url, 6]);
    expect(document.episode.transcript.turns.length).toBeGreaterThan(1);
    await vi.waitUntil(() => server.activeSessions === 0, { timeout: 60_000 });
  });

  it("in production mode passes too", async () => {
    await using server = await ours(tally, { mode: "production" });
    const { verdict, document } = await validateServer(server.url, PATIENT);
    expect([verdict, document.mode]).toEqual(["pass", "production"]);
  });

  it("is reported by the command, with a token from the environment", async () => {
    await using server = await ours(guess, { token: TOKEN });
    const args = ["validate", server.url, "--timeout", "60"];
    const without = await openenv(args);
    expect([without.exitCode, without.stdout]).toEqual([1, expect.stringContaining("--token-env NAME")]);
    const { exitCode, stdout } = await openenv([...args, "--token-env", "MINE", "-v"], { env: { MINE: TOKEN } });
    expect([exitCode, stdout.match(/^ {2}PASS /gm).length, stdout.split("\n").at(-1)]).toEqual([0, 7, "Verdict: PASS"]);
  });
});

describe("one finding", () => {
  it.each([
    ["is not an environment server", always(400, "Bad Request")],
    ["is not an environment server", always(200, "<!doctype html>")],
    ["the server behind it does not", always(503, "")],
    ["closed with no answer", (request) => request.socket.destroy()],
    ["redirected more than 5 times", always(302, "", { location: "/again" })],
    ["speaks only HTTP", routes()],
  ])("says: %s", async (words, handler) => {
    expect(await onlyFinding(await mock(handler))).toEqual({ verdict: "fail", text: expect.stringContaining(words) });
  });

  it("names the app behind what looks like a Space's page", async () => {
    const { text } = await onlyFinding(`${await mock(always(400, "Bad Request"))}/spaces/Some_One/my.env`);
    expect(text).toContain("https://some-one-my-env.hf.space");
  });

  it("tells a server that has stopped from one that never answers", async () => {
    const server = await ours(guess);
    await server.close();
    expect((await onlyFinding(server.url)).text).toContain("the connection was refused");
    expect((await onlyFinding(await mock(() => {}), { timeoutMs: 100 })).text).toContain("raise --timeout");
  });

  it.each([
    ["fail", "No module named 'x'", { reset: error("EXECUTION_ERROR", "No module named 'x'") }],
    ["fail", "the reward is", { step: JSON.stringify(result({ reward: 7, done: true })).replace("7", "NaN") }],
    ["fail", "done is", { step: result({ done: undefined }) }],
    ["warn", "Illegal move", { step: error("EXECUTION_ERROR", "Illegal move") }],
  ])("is a %s where a healthy server's episode shows: %s", async (verdict, words, frames) => {
    expect(await onlyFinding(await mock(routes(), frames))).toEqual({ verdict, text: expect.stringContaining(words) });
  });
});

describe("tokens", () => {
  it("follow no redirect, and show in no report", async () => {
    const seen = [];
    const moved = await mock(
      (request, response) => seen.push(request.headers.authorization) && routes()(request, response),
      {},
    );
    const first = await mock((request, response) =>
      always(307, "", { location: moved + request.url })(request, response),
    );
    expect((await validateServer(first, { ...PATIENT, token: TOKEN })).verdict).toBe("pass");
    expect(seen).toEqual(Array(5).fill(undefined));

    const echo = await mock((request, response) => response.writeHead(400).end(request.headers.authorization));
    const shown = JSON.stringify(await validateServer(echo, { ...PATIENT, token: TOKEN }));
    expect([shown.includes("Bearer [redacted]"), shown.includes(TOKEN)]).toEqual([true, false]);
    const withPassword = await validateServer(`${echo.replace("//", "//me:hunter2@")}/?key=hunter2`, PATIENT);
    expect(JSON.stringify(withPassword)).not.toContain("hunter2");
  });

  it("of the Hub go to a private Space, and to no other server", async () => {
    await using hub = await startHub();
    for (const [name, value] of Object.entries(hub.env)) vi.stubEnv(name, value);
    const seen = new Set();
    const backend = await mock(
      (request, response) => seen.add(request.headers.authorization) && routes()(request, response),
      {},
    );
    const [secret, open] = [await hub.addRepo("author/secret", { private: true }), await hub.addRepo("other/open")];
    expect((await onlyFinding(`${hub.url}/spaces/other/open`)).text).toContain("its stage is NO_APP_FILE");
    secret.runtime.backend = open.runtime.backend = backend;

    await validateServer(backend, PATIENT);
    expect(await validateServer(`${hub.url}/spaces/other/open/tree/main`, PATIENT)).toMatchObject({
      verdict: "pass",
      target: open.host,
    });
    expect([...seen]).toEqual([undefined]);
    expect((await validateServer(`${hub.url}/spaces/author/secret`, PATIENT)).verdict).toBe("pass");
    vi.stubEnv("HF_TOKEN", TOKENS.other);
    await expect(validateServer(`${hub.url}/spaces/author/secret`, PATIENT)).rejects.toThrow("no Space author/secret");
  });

  it.each([
    ["https://huggingface.co/spaces/a/b?logs=build", { id: "a/b" }],
    ["https://a-b.hf.space/", { subdomain: "a-b" }],
    ["http://a-b.hf.space", undefined],
    ["https://a-b.hf.space.example.invalid", undefined],
    ["https://example.invalid/spaces/a/b", undefined],
  ])("%s is read, with no request, as %j", (address, space) => {
    vi.stubEnv("HF_ENDPOINT", undefined);
    expect(spaceAt(new URL(address))).toEqual(space);
  });
});

describeWith([reference], "the reference", () => {
  it("gives the same JSON on the same servers, its wording aside", async () => {
    await using server = await ours(guess);
    const odd = { "/health": { status: "ok" }, "/metadata": { name: 1 }, "/schema": { action: {} }, "/mcp": undefined };
    const urls = [
      server.url,
      await mock(routes(odd)),
      await mock(routes({ "/openapi.json": { info: { version: "0.1" }, paths: { "/step": {} } } })),
      await mock(routes({ "/openapi.json": [] })),
      await mock(always(400, "Bad Request")),
      await mock((request) => request.socket.destroy()),
    ];
    // Loaded by its path, since importing the whole command takes seconds.
    const program = `import importlib.util, json, runpy, sys
folder = importlib.util.find_spec("openenv").submodule_search_locations[0]
validate = runpy.run_path(folder + "/cli/_validation.py")["validate_running_environment"]
print(json.dumps([validate(url, 60) for url in sys.argv[1:]]))`;
    const theirs = JSON.parse((await execa(referenceBin("python"), ["-c", program, ...urls])).stdout);
    const comparable = ({ episode: _, diagnosis: __, criteria, ...rest }) => ({
      ...rest,
      criteria: criteria.map((one) => ({ ...one, description: typeof one.description, details: typeof one.details })),
    });
    const documents = await Promise.all(urls.map(async (url) => (await validateServer(url, PATIENT)).document));
    expect(documents.map(comparable)).toEqual(theirs.map(comparable));
  });
});
