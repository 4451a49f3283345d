import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect as connectTcp } from "node:net";
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { z } from "zod";
import { defineEnvironment } from "../../src/runtime/index.js";
import { browser, launchBrowser } from "../support/browser.js";
import { describeWith } from "../support/peers.js";
import { guess, tally } from "./samples.js";
import { eventually, sessionsFallTo, start } from "./support.js";

const MARKUP = '</script><img src=x onerror="document.title=1"><b>bold</b>';

const mirror = defineEnvironment({
  name: MARKUP,
  description: MARKUP,
  readme: MARKUP,
  action: z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("say"), text: z.string().describe(MARKUP) }),
    z.object({
      kind: z.literal("move"),
      to: z.object({ x: z.number(), y: z.int().default(4) }),
      pace: z.enum(["walk", "run"]),
      quietly: z.boolean(),
      via: z.array(z.string()),
      note: z.string().nullable(),
      extra: z.string().optional(),
    }),
  ]),
  observation: z.object({ heard: z.unknown() }),
  reset: () => ({ observation: { heard: MARKUP } }),
  step: ({ action }) => ({ observation: { heard: action }, reward: -0.5 }),
});

/** Like a Space: a page on one origin frames the app, which a proxy on another serves under a Host of its own. */
async function behindProxy(server) {
  const { port } = new URL(server.url);
  const internal = (headers) => ({ ...headers, host: "internal:8000" });
  const proxy = createServer((incoming, outgoing) => {
    if (incoming.url === "/hub") {
      const frame = `<iframe sandbox="allow-scripts allow-same-origin allow-forms" width=1000 height=800 src="${origin}/web"></iframe>`;
      return outgoing.writeHead(200, { "content-type": "text/html" }).end(frame);
    }
    const options = {
      host: "127.0.0.1",
      port,
      path: incoming.url,
      method: incoming.method,
      headers: internal(incoming.headers),
    };
    incoming.pipe(request(options, (reply) => reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers))));
  });
  proxy.on("upgrade", (incoming, socket) => {
    const lines = Object.entries(internal(incoming.headers)).map(([name, value]) => `${name}: ${value}\r\n`);
    const upstream = connectTcp(Number(port), "127.0.0.1").on("error", () => {});
    upstream.write(`GET ${incoming.url} HTTP/1.1\r\n${lines.join("")}\r\n`);
    socket
      .on("error", () => {})
      .pipe(upstream)
      .pipe(socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => proxy.close().closeAllConnections());
  const origin = `http://127.0.0.1:${proxy.address().port}`;
  return { origin, hub: `http://localhost:${proxy.address().port}/hub` };
}

describeWith([browser], "the page", () => {
  let chromium: Awaited<ReturnType<typeof launchBrowser>>;
  beforeAll(async () => {
    chromium = await launchBrowser();
  });
  afterAll(() => chromium?.close());

  async function visit(url) {
    const page = await chromium.newPage();
    const errors = [];
    page.setDefaultTimeout(120_000);
    page.on("pageerror", (error) => errors.push(error.message));
    onTestFinished(async () => {
      await page.close();
      expect(errors).toEqual([]);
    });
    await page.goto(url);
    return page;
  }

  const shows = (page, selector, text) =>
    eventually(async () => expect(await page.locator(selector).last().textContent()).toContain(text));

  async function step(page, fields) {
    for (const [name, value] of Object.entries(fields)) await page.locator(`#action [name=${name}]`).fill(value);
    await page.locator("#step").click();
  }

  it("plays an episode, plots it, and gives each visitor a session", async () => {
    const server = await start(guess);
    const [page, other] = [await visit(server.url), await visit(`${server.url}/web/`)];
    await page.getByText("More options").click();
    await page.locator("[name=injected_state]").fill('{"target": 42}');
    await page.locator("#restart").click();
    await shows(page, "#transcript", "injected_state");
    await step(page, { guess: "50" });
    await shows(page, "#transcript li", "lower");
    await step(page, { guess: "42" });
    await shows(page, "#status", "Start a new episode");
    await shows(page, "#totals", "2 steps, total 1");
    await shows(page, "#state", "tries2");
    expect(await page.locator("#plot rect").count()).toBe(2);
    expect(await page.locator("#step").isDisabled()).toBe(true);

    await shows(other, "#totals", "0 steps");
    await sessionsFallTo(server, 2);
    await other.close();
    await sessionsFallTo(server, 1);
  });

  it("builds fields of every kind, and keeps text as text", async () => {
    const page = await visit((await start(mirror)).url);
    await step(page, { text: MARKUP });
    await shows(page, "#totals", "1 step,");
    await page.locator("#kind").selectOption("move");
    await page.locator("[name=pace]").selectOption("run");
    await step(page, { x: "1.5", via: "[oops" });
    await shows(page, "#problem", "via is not valid JSON");
    await step(page, { via: '["a"]' });
    await shows(page, "#totals", "2 steps, total -1");
    expect(JSON.parse(await page.locator("#transcript dd").last().textContent())).toEqual({
      kind: "move",
      to: { x: 1.5, y: 4 },
      pace: "run",
      quietly: false,
      via: ["a"],
      note: null,
    });
    expect(await page.title()).toBe(MARKUP);
    expect(await page.locator("#transcript dd").first().textContent()).toBe(MARKUP);
    expect(await page.locator("img, b:text('bold')").count()).toBe(0);
  });

  it("asks for the token, then calls tools in production mode", async () => {
    const page = await visit((await start(tally, { token: "let me in", mode: "production" })).url);
    await page.locator("#token").fill("wrong");
    await page.keyboard.press("Enter");
    await shows(page, "#problem", "The token is wrong");
    await page.locator("#token").fill("let me in");
    await page.keyboard.press("Enter");
    await step(page, { n: "20" });
    await step(page, { n: "21" });
    await shows(page, "#transcript li", "41");
    expect(await page.locator("#rewards").isVisible()).toBe(false);
  });

  it("says when the server is full, and connects once it is not", async () => {
    const server = await start(tally, { maxSessions: 1 });
    const first = await visit(server.url);
    await shows(first, "#transcript", "goal");
    const second = await visit(server.url);
    await shows(second, "#problem", "1/1 sessions");
    await first.close();
    await sessionsFallTo(server, 0);
    await second.locator("#restart").click();
    await step(second, { n: "13" });
    await shows(second, "#transcript li", "file not found");
  });

  it("works in a frame behind a proxy, once that origin is allowed", async () => {
    const refusing = await start(guess);
    const proxy = await behindProxy(refusing);
    await shows((await visit(proxy.hub)).frameLocator("iframe"), "#problem", "OPENENV_ALLOWED_ORIGINS");

    await refusing.close();
    vi.stubEnv("OPENENV_ALLOWED_ORIGINS", proxy.origin);
    await start(guess, { port: Number(new URL(refusing.url).port) }).finally(() => vi.unstubAllEnvs());
    const frame = (await visit(proxy.hub)).frameLocator("iframe");
    await step(frame, { guess: "50" });
    await shows(frame, "#totals", "1 step,");
  });
});
