import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { afterAll, beforeAll, expect, it } from "vitest";
import { printedAddress } from "../runtime/bundles.js";
import { folderWith } from "../support/folders.js";
import { describeWith, reference, referenceBin } from "../support/peers.js";
import { calling, startEngine } from "./model-servers.js";
import { collected, ids, parrot, serving } from "./support.js";

describeWith([reference], "the Python reference", () => {
  const servers = [];
  const start = (script) => {
    servers.push(
      execa(referenceBin("python"), [fileURLToPath(new URL(script, import.meta.url))], { reject: false, all: true }),
    );
    return printedAddress(servers.at(-1));
  };
  let [plain, withTools] = ["", ""];
  beforeAll(async () => {
    [plain, withTools] = await Promise.all([start("reference_side.py"), start("../runtime/reference_server.py")]);
  });
  afterAll(() => Promise.all(servers.map((server) => server.kill() && server)));
  const ask = async (route, folder) => (await fetch(`${plain}/${route}?${new URLSearchParams({ folder })}`)).json();

  it("has its server played, though that admits one session", async () => {
    const { episodes, summary } = await collected(plain, { numEpisodes: 8 });
    expect(summary).toMatchObject({ kept: 8, failed: 0 });
    for (const { reward, tool_trace } of episodes)
      expect(tool_trace.map((call) => call.arguments.place.row)).toEqual([reward]);
  });

  it("has its MCP tools offered to a model", async () => {
    await using engine = await startEngine(() => calling("add", { n: 2 }));
    const options = { llmEndpoint: engine.url, model: "tiny", numEpisodes: 1, maxTurns: 2, seed: 5, eval: true };
    const [{ messages }] = (await collected(withTools, options)).episodes;
    expect(engine.requests[0].body.tools.map((tool) => tool.function.name)).toEqual(["add"]);
    expect(messages.filter(({ role }) => role === "tool").map(({ content }) => content)).toEqual(["7", "9"]);
  });

  it("loads our episodes as its EpisodeRecord, and our traces as its TrainingTrace", async () => {
    await using server = await serving(parrot);
    await using engine = await startEngine(() => calling("act", { word: "no" }));
    const { folder } = await collected(server.url, {
      llmEndpoint: engine.url,
      model: "tiny",
      numEpisodes: 2,
      capture: true,
    });
    expect(await ask("load", folder)).toEqual({ ids: ids(0, 1), turns: [3, 3] });
  });

  it("has a run of its own resumed", async () => {
    const outputDir = folderWith();
    await ask("write", outputDir);
    const { summary } = await collected("board", { baseUrl: plain, outputDir, numEpisodes: 3 });
    expect(summary).toMatchObject({ played: 2, kept: 3, reward: { tasks: 3 } });
  });
});
