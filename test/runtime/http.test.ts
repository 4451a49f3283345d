import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { Ajv2020 } from "ajv/dist/2020.js";
import { afterEach, describe, expect, it, vi } from "vitest";
import { connect } from "../../src/runtime/index.js";
import { guess, scripted, tally } from "./samples.js";
import { getJson, post, rawSocket, start } from "./support.js";

afterEach(() => vi.unstubAllEnvs());

describe("plain HTTP", () => {
  it("describes the environment", async () => {
    const { url } = await start(guess);
    expect(await getJson(`${url}/health/`)).toEqual({ status: "healthy" });
    expect(await getJson(`${url}/metadata`)).toMatchObject({ name: "guess", version: "1.0.0", author: null });
    expect(await getJson(`${url}/docs`)).toMatchObject({
      info: { version: "1.0.0" },
      paths: { "/step": { post: {} } },
    });
    expect(await getJson(`${url}/%zz`)).toEqual({ detail: "Not Found" });
    expect((await fetch(`${url}/reset`)).headers.get("allow")).toBe("POST");
    expect((await fetch(`${url}/ws`)).status).toBe(426);
  });

  it.each([undefined, "{}", "null", " \r\n", '\uFEFF{"seed": 1}', Buffer.from('\uFEFF{"seed": 1}\r\n', "utf16le")])(
    "accepts the reset body %#",
    async (body) => {
      const reply = await post(`${(await start(guess)).url}/reset`, body);
      expect(reply).toMatchObject({ status: 200, body: { observation: { hint: "start" }, reward: null, done: false } });
    },
  );

  it("keeps no state, says so, and cleans up after each request", async () => {
    let open = 0;
    const reset = ({ defer }) => {
      open++;
      defer(() => open--);
      return {};
    };
    const { url } = await start(scripted({ reset, step: ({ stepCount }) => ({ observation: { stepCount } }) }));
    for (let round = 0; round < 2; round++) {
      const { body, headers } = await post(`${url}/step`, { action: {} });
      expect(body.observation).toEqual({ stepCount: 1 });
      expect(headers.get("openenv-note")).toContain("keeps no state");
    }
    expect(open).toBe(0);
  });

  it("shows the same state fields in /state, /schema and /ws", async () => {
    const { url } = await start(guess);
    await using client = await connect(url);
    const schema = (await client.schema()).state;
    for (const state of [await getJson(`${url}/state`), await client.state()]) {
      expect(Object.keys(state).sort()).toEqual(Object.keys(schema.properties).sort());
      expect(state.tries).toBe(0);
      expect(new Ajv2020({ strict: false }).validate(schema, state)).toBe(true);
    }
  });

  it.each([
    ["reset", { seed: -1 }, ["body", "seed"]],
    ["reset", "{", ["body"]],
    ["step", { guess: 1 }, ["body", "action"]],
    ["step", { action: { guess: 1 }, timeout_s: 0 }, ["body", "timeout_s"]],
    ["step", { action: { guess: 0 } }, ["guess"]],
  ])("places the fault of %s %j", async (path, body, loc) => {
    expect(await post(`${(await start(guess)).url}/${path}`, body)).toMatchObject({
      status: 422,
      body: { detail: [{ loc }] },
    });
  });

  it("applies timeout_s and the size limit", async () => {
    const { url } = await start(scripted({ step: () => new Promise(() => {}) }), { maxMessageBytes: 100 });
    expect(await post(`${url}/step`, { action: {}, timeout_s: 0.01 })).toMatchObject({
      status: 500,
      body: { detail: expect.stringContaining("took over 0.01 s") },
    });
    expect((await post(`${url}/reset`, " ".repeat(1e6))).status).toBe(413);
    const chunked = request(`${url}/reset`, { method: "POST", agent: false });
    chunked.write(" ".repeat(101));
    expect((await once(chunked.end(), "response"))[0].resume().statusCode).toBe(413);
  });

  it("serves a client that offers an upgrade to HTTP/2", async () => {
    const { url } = await start(scripted());
    const offer = request(`${url}/step`, {
      method: "POST",
      agent: false,
      headers: { connection: "Upgrade", upgrade: "h2c" },
    });
    const [response] = await once(offer.end('{"action": {"a": 1}}'), "response");
    expect((await json(response)).observation).toEqual({ a: 1 });
  });
});

describe("the task API", () => {
  it("lists splits and tasks, with their public fields alone", async () => {
    const { url } = await start(tally);
    const ask = async (path, body) => (await post(`${url}/tally%20UP/${path}`, body)).body;
    const large = { split: "train", index: 1, hint: "large" };
    expect(await getJson(`${url}/list_environments`)).toEqual(["Tally Up"]);
    expect(await getJson(`${url}/Tally Up/splits`)).toEqual([
      { name: "train", type: "train" },
      { name: "hard", type: "validation" },
    ]);
    expect(await ask("num_tasks", { split: "hard" })).toEqual({ num_tasks: 1e9 });
    expect(await ask("task", { split: "train", index: 1 })).toEqual({ task: large });
    expect(await ask("task_range", { split: "train", start: -1, stop: 99 })).toEqual({ tasks: [large] });
    expect(await ask("task_range", { split: "train", start: 2, stop: 1 })).toEqual({ tasks: [] });
    expect(await ask("tasks", { split: "hard" })).toMatchObject({ env_name: "Tally Up", tasks: { length: 1000 } });
  });

  it.each([
    [tally, "Tally Up/task", { split: "train", index: 2 }, 400],
    [tally, "Tally Up/num_tasks", { split: "test" }, 400],
    [tally, "Tally Up/task_range", { split: "hard" }, 400],
    [tally, "Tally Up/task", { split: "train" }, 422],
    [tally, "Tally Up/tasks", { split: "train", limit: 1 }, 422],
    [tally, "other/tasks", { split: "train" }, 404],
    [guess, "guess/tasks", { split: "train" }, 501],
  ])("refuses request %#", async (environment, path, body, status) => {
    expect((await post(`${(await start(environment)).url}/${path}`, body)).status).toBe(status);
  });
});

describe("access", () => {
  it("needs the token everywhere but /health and the page", async () => {
    vi.stubEnv("OPENENV_AUTH_TOKEN", "s3cret");
    const { url } = await start(guess);
    const statuses = await Promise.all(
      ["health", "", "schema", "state", "nothing"].map((path) => fetch(`${url}/${path}`)),
    );
    expect(statuses.map(({ status }) => status)).toEqual([200, 200, 401, 401, 401]);
    await expect(connect(url, { token: "wrong" })).rejects.toThrow("Pass the right token");
    await using client = await connect(url, { token: "s3cret" });
    expect((await client.metadata()).name).toBe("guess");
  });

  it.each([
    ["127.0.0.1", { origin: "http://localhost:9", host: "localhost:9" }, true],
    ["127.0.0.1", { origin: "http://localhost:3000" }, false],
    ["127.0.0.1", { origin: "null" }, false],
    ["127.0.0.1", { origin: "http://rebound.example", host: "rebound.example" }, false],
    ["127.0.0.1", { origin: "https://friend.example" }, true],
    ["127.0.0.1", { origin: "https://me-demo.hf.space" }, true],
    ["0.0.0.0", { origin: "https://own.example", host: "own.example" }, true],
    ["0.0.0.0", { origin: "https://own.example", "x-forwarded-host": "own.example, inner" }, true],
    ["0.0.0.0", { origin: "https://other.example", host: "own.example" }, false],
  ])("on %s, a socket with %j is let in: %s", async (host, headers, allowed) => {
    vi.stubEnv("SPACE_HOST", "me-demo.hf.space");
    const { url } = await start(guess, { host, allowedOrigins: ["https://Friend.example/"] });
    const outcome = await rawSocket(`${url}/ws`, { headers }).then(() => "open", String);
    expect(outcome).toMatch(allowed ? "open" : "403");
  });

  it("refuses another site's POST", async () => {
    expect((await post(`${(await start(tally)).url}/mcp`, {}, { origin: "https://other.example" })).status).toBe(403);
  });
});

describe("settings", () => {
  it.each([
    ["PORT", "auto", 'PORT must be a whole number from 0 to 65535, not "auto"'],
    ["MAX_CONCURRENT_ENVS", "0", "MAX_CONCURRENT_ENVS must be a whole number from 1"],
    ["OPENENV_MODE", "prod", '"simulation" or "production"'],
    ["OPENENV_STEP_TIMEOUT_S", "5s", "a number of seconds"],
    ["OPENENV_ALLOWED_ORIGINS", "example.org", "an address such as"],
    ["OPENENV_VALIDATION_TOKEN", "short", "from 32 to 256 characters"],
  ])("refuse %s=%s", async (name, value, message) => {
    vi.stubEnv(name, value);
    await expect(start(guess, name === "PORT" ? { port: undefined } : {})).rejects.toThrow(message);
  });

  it("come from the option, then the variable, then the definition", async () => {
    const limitOf = async (options) => {
      const { url } = await start(scripted({ maxSessions: 1 }), options);
      for (;;) {
        const { type, data } = await (await rawSocket(`${url}/ws`)).ask({ type: "state" });
        if (type === "error") return data.max_sessions;
      }
    };
    expect(await limitOf({})).toBe(1);
    vi.stubEnv("MAX_CONCURRENT_ENVS", " 2\r");
    expect(await limitOf({})).toBe(2);
    expect(await limitOf({ maxSessions: 3 })).toBe(3);
  });

  it("can turn the page off", async () => {
    const statusOfPage = async () => (await fetch(`${(await start(guess)).url}/web`)).status;
    expect(await statusOfPage()).toBe(200);
    vi.stubEnv("ENABLE_WEB_INTERFACE", "False");
    expect(await statusOfPage()).toBe(404);
  });

  it("name a port that is in use", async () => {
    const { port } = new URL((await start(guess)).url);
    await expect(start(guess, { port: Number(port) })).rejects.toThrow(`127.0.0.1:${port}: the port is in use`);
  });
});
