import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { afterAll, afterEach, beforeAll, expect, it } from "vitest";
import { connectImage } from "../../src/launch/connect.js";
import { openProvider } from "../../src/sandbox/providers.js";
import { folderWith } from "../support/folders.js";
import { describeWith, engine } from "../support/peers.js";
import { bundleWithSamples } from "./bundles.js";
import { eventually } from "./support.js";

describeWith([engine], "a client from an image", () => {
  const labels = { "test.run": randomUUID() };
  let provider: Awaited<ReturnType<typeof openProvider>>;
  let image: string;
  const running = async () =>
    (await provider.list()).filter((record) => record.labels["test.run"] === labels["test.run"]);

  beforeAll(async () => {
    provider = await openProvider("docker");
    const root = folderWith({
      "main.mjs": readFileSync(
        bundleWithSamples("process.env.MUTE ? setInterval(() => {}, 1000) : await serve(guess, { port: 7860 });"),
      ),
      Dockerfile: 'FROM node:22-slim\nCOPY main.mjs /\nENV HOST=0.0.0.0\nEXPOSE 7860\nCMD ["node", "/main.mjs"]\n',
    });
    image = await provider.build({ root, dockerfile: "Dockerfile", context: "." });
  });
  afterEach(() => eventually(async () => expect(await running()).toEqual([])));
  afterAll(() => provider.removeImage(image));

  it("finds the image's port, plays, and removes the container on close", async () => {
    const client = await connectImage(image, { labels });
    await client.reset({ injected_state: { target: 3 } });
    expect(await client.step({ guess: 3 })).toMatchObject({ reward: 1, done: true });
    expect(await running()).toHaveLength(1);
    await client.close();
    expect(await running()).toEqual([]);
  });

  it("removes the container when its signal is aborted", async () => {
    const controller = new AbortController();
    const client = await connectImage(image, { labels, signal: controller.signal });
    controller.abort(new Error("enough"));
    await expect(client.reset()).rejects.toThrow("enough");
  });

  it.each([
    ["never listens", { env: { MUTE: "1" }, startTimeoutMs: 200 }, "did not answer GET /health"],
    ["refuses the socket", { env: { OPENENV_AUTH_TOKEN: "key" } }, "Pass the right token"],
  ])("leaves no container when the server %s", async (_, options, message) => {
    await expect(connectImage(image, { labels, ...options })).rejects.toThrow(message);
    expect(await running()).toEqual([]);
  });
});
