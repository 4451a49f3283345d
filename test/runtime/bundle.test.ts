/** @module-tag long */
import { readFileSync, statSync } from "node:fs";
import { connect as connectTcp } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, describe, expect, it } from "vitest";
import { connect, connectSync } from "../../src/runtime/index.js";
import { REPOSITORY } from "../support/cli.js";
import { asAuthorWould, bundleWithSamples, launch, typeErrorsIn, VENDORED } from "./bundles.js";
import { eventually, mockServer, rpc } from "./support.js";

let server: string;
beforeAll(() => {
  server = bundleWithSamples(`
    let open = 0;
    const running = await serve(scripted({
      reset({ defer, options }) {
        open++;
        defer(() => { open--; if (options.announce) console.log("cleaned up"); });
        return { state: Array(200).fill(open) };
      },
      step({ action }) {
        if (action.hang) return new Promise(() => {});
        if (action.crash) process.exit(3);
        if (!action.measure) return { observation: { pid: process.pid } };
        gc();
        return { observation: { open, sessions: running.activeSessions, heap: process.memoryUsage().heapUsed } };
      },
      tools: { pid: { description: "", run: () => ({ result: process.pid }) } },
    }));
    console.log("past serve");
  `);
});

describe("the vendored runtime", () => {
  it("is small, and carries the licence of what it inlines", () => {
    expect(statSync(VENDORED).size).toBeLessThan(160_000);
    expect(readFileSync(VENDORED, "utf8")).toContain(readFileSync(join(REPOSITORY, "node_modules/ws/LICENSE"), "utf8"));
  });

  it("infers its types from a definition, with its one declaration file", async () => {
    const files = Object.fromEntries(["samples.ts", "types.check.ts"].map((name) => [name, asAuthorWould(name)]));
    expect(await typeErrorsIn(files)).toBe("");
  });
});

describe.skipIf(process.platform === "win32")("a server process", () => {
  it.each(["1", "2"])("with %s worker(s) runs its cleanups on SIGTERM, and exits with 0", async (OPENENV_WORKERS) => {
    const { url, child } = await launch(server, { OPENENV_WORKERS });
    await using client = await connect(url);
    await client.reset({ announce: true });
    child.kill("SIGTERM");
    expect(await child).toMatchObject({ exitCode: 0, stdout: "past serve\ncleaned up" });
  });

  it("loses no first frame while it hands sockets to workers", async () => {
    const { url } = await launch(server, { OPENENV_WORKERS: "2" });
    const visit = async () => {
      await using client = await connect(url, { connectTimeoutMs: 0 });
      return (await client.reset()).done;
    };
    expect(await Promise.all(Array.from({ length: 300 }, visit))).toEqual(Array(300).fill(false));
  });

  it("spreads sockets over workers under one limit, and replaces one that dies", async () => {
    const { url, child } = await launch(server, { OPENENV_WORKERS: "2", MAX_CONCURRENT_ENVS: "3" });
    const pidOf = async (client) => (await client.step({})).observation.pid;
    const [first, second] = [await connect(url), await connect(url)];
    const { session_id } = (await rpc({ url }, "openenv/session/create")).result;
    const attached = await connect(url, { sessionId: session_id });
    const pids = [await pidOf(first), await pidOf(second), await pidOf(attached)];
    expect(new Set(pids).size).toBe(3);
    expect(pids[2]).toBe(child.pid);
    await expect((await connect(url)).reset()).rejects.toThrow("3/3 sessions");

    await expect(first.step({ crash: true })).rejects.toMatchObject({ code: "CONNECTION_LOST" });
    await eventually(async () => {
      await using next = await connect(url);
      expect(pids).not.toContain(await pidOf(next));
    });
    expect(await pidOf(second)).toBe(pids[1]);

    // Workers hold the same output pipes, so this resolves only when they have gone too.
    child.kill("SIGKILL");
    await child;
    await expect(pidOf(second)).rejects.toMatchObject({ code: "CONNECTION_LOST" });
  });

  it("leaks no slot and no memory over 10,000 abrupt disconnects", async () => {
    const { url } = await launch(server);
    const masked = (text) => Buffer.concat([Buffer.from([0x81, 0x80 | text.length, 0, 0, 0, 0]), Buffer.from(text)]);
    const upgrade = `GET /ws HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: ${"A".repeat(22)}==\r\n\r\n`;
    const reset = masked('{"type":"reset"}');
    const lastWords = [
      Buffer.alloc(0),
      reset,
      masked('{"type":"step","data":{"hang":true}}'),
      reset.subarray(0, 9),
      Buffer.from("junk"),
    ];
    const drop = (index) =>
      new Promise((resolve) => {
        const socket = connectTcp(Number(new URL(url).port), "127.0.0.1").on("close", resolve);
        socket.on("error", () => {}).write(Buffer.concat([Buffer.from(upgrade), lastWords[index % lastWords.length]]));
        socket.once("data", () => socket.resetAndDestroy());
      });
    await using bystander = await connect(url);
    await bystander.reset({ episode_id: "kept" });
    const heapAfter = async (drops) => {
      for (let done = 0; done < drops; done += 100)
        await Promise.all(Array.from({ length: 100 }, (_, index) => drop(index)));
      return eventually(async () => {
        const { observation } = await bystander.step({ measure: true });
        expect(observation).toMatchObject({ open: 1, sessions: 1 });
        return observation.heap;
      });
    };
    // The heap of a server that leaks nothing still grows over its first several thousand connections.
    const warm = await heapAfter(10_000);
    // One episode's state alone is 800 bytes or more.
    expect(((await heapAfter(10_000)) - warm) / 10_000).toBeLessThan(100);
    expect((await bystander.state()).episode_id).toBe("kept");
  });
});

describe("the blocking client", () => {
  it("works from a bundle, without running the script again or keeping it alive", async () => {
    const { url } = await launch(server, { OPENENV_AUTH_TOKEN: "key" });
    const script = bundleWithSamples(`
      const client = connectSync("${url}", { token: "key" });
      client.reset({ episode_id: "e" });
      console.log(client.step({}).reward, client.listTools()[0].name, typeof client.callTool("pid"), client.state().step_count);
    `);
    expect(await execa(process.execPath, [script])).toMatchObject({ stdout: "0 pid number 1", stderr: "" });
    expect(() => connectSync(url)).toThrow("Pass the right token");
  });

  it("frees its slot on close, and loses the episode on a timeout", async () => {
    const { url, child } = await launch(server, { MAX_CONCURRENT_ENVS: "1" });
    {
      using holder = connectSync(url);
      holder.reset();
      using refused = connectSync(url);
      expect(() => refused.reset()).toThrow("Server at capacity");
    }
    using client = connectSync(url, { timeoutMs: 50 });
    expect(() => client.step({ hang: true })).toThrow("No reply in 0.05 s");
    expect(() => client.state()).toThrow("The episode is lost");
    child.kill();
    await child;
    expect(() => connectSync(url)).toThrow(/ECONNREFUSED.*Is the server running/);
  });

  it("gives up on a server in its own thread, which it blocks", async () => {
    const { url } = await mockServer(() => {});
    expect(() => connectSync(url, { connectTimeoutMs: 50 })).toThrow("no answer in 0.05 s");
  });
});
