import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { expect, it, onTestFinished } from "vitest";
import { connect, connectSync } from "../../src/runtime/index.js";
import { describeWith, reference, referenceBin } from "../support/peers.js";
import { printedAddress } from "./bundles.js";
import { guess, tally } from "./samples.js";
import { eventually, start } from "./support.js";

const python = (script, args = [], options = {}) =>
  execa(referenceBin("python"), [fileURLToPath(new URL(script, import.meta.url)), ...args], options);

describeWith([reference], "the Python reference", () => {
  it("drives our server with its generic, sync and MCP clients, and passes it on its six live criteria", async () => {
    const servers = [
      await start(guess, { maxSessions: 1 }),
      await start(tally),
      await start(tally, { mode: "production" }),
    ];
    const seen = JSON.parse(
      (
        await python(
          "reference_clients.py",
          servers.map(({ url }) => url),
        )
      ).stdout,
    );
    expect(seen.generic).toEqual({
      metadata: { difficulty: "easy" },
      refused: expect.stringContaining("guess: Too small"),
      steps: [
        ["lower", 0, false],
        ["correct", 1, true],
      ],
      full: expect.stringContaining("raise MAX_CONCURRENT_ENVS"),
      state: { episode_id: "e", step_count: 2, tries: 2 },
    });
    expect(seen.blocking).toEqual([
      ["start", null, false],
      ["correct", 1, true],
    ]);
    const tools = { names: ["add", "submit"], totals: [2, 5], failure: expect.stringContaining("file not found") };
    expect(seen.tools).toEqual([tools, tools]);
    expect(seen.through_step).toEqual({ listed: 2, unknown: "tool_not_found", last: [{ total: 5 }, 1, true] });
    expect(seen.live.map(({ mode, summary }) => [mode, summary.passed_count])).toEqual([
      ["simulation", 6],
      ["simulation", 6],
      ["production", 6],
    ]);
    expect(servers.map(({ activeSessions }) => activeSessions)).toEqual([0, 0, 0]);
  });

  it("serves our client, and our blocking client", async () => {
    const server = python("reference_server.py", [], { reject: false });
    onTestFinished(async () => {
      server.kill();
      await server;
    });
    const url = await printedAddress(server);
    {
      await using client = await connect(url);
      expect(await client.reset({ seed: 10, episode_id: "e" })).toMatchObject({
        reward: 1,
        done: false,
        metadata: { seed: 10 },
      });
      expect(await client.listTools()).toMatchObject([{ name: "add", inputSchema: { required: ["n"] } }]);
      expect(await client.callTool("add", { n: 1 })).toBe(11);
      expect(await client.step({ type: "call_tool", tool_name: "add", arguments: { n: 1 } })).toMatchObject({
        observation: { result: { data: 12 } },
        reward: null,
      });
      await expect(client.callTool("nope")).rejects.toMatchObject({ code: "TOOL_ERROR" });
      await expect(client.step({ type: "call_tool" })).rejects.toThrow("tool_name: Field required");
      expect((await client.state()).episode_id).toBe("e");
      expect((await client.schema()).action.title).toBe("CallToolAction");
      await using refused = await connect(url);
      await expect(refused.reset()).rejects.toThrow(/1\/1.*max_concurrent_envs/);
    }
    await eventually(() => {
      using client = connectSync(url);
      client.reset({ seed: 5 });
      expect(client.callTool("add", { n: 1 })).toBe(6);
    });
  });
});
