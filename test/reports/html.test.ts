import { join } from "node:path";
import { pathToFileURL } from "node:url";
import fc from "fast-check";
import { afterAll, beforeAll, expect, it } from "vitest";
import { render } from "../../src/validation/reporters/formats.js";
import { browser, launchBrowser } from "../support/browser.js";
import { folderWith } from "../support/folders.js";
import { describeWith } from "../support/peers.js";
import { BASE, hostileText, mixed, saturatedWith, sound } from "./samples.js";

const artifacts = {
  "scores.json": {
    range: [0, 1],
    players: [
      { name: "blank answer", role: "floor", scores: [0, 0, 0.25, 0] },
      { name: "wrong-sum.json", role: "canary", scores: [-0.25] },
      { name: "validation/oracle.mjs", role: "oracle", scores: [1, 1, 1] },
    ],
  },
  "transcripts/oracle.json": {
    player: "oracle",
    seed: 42,
    turns: [
      { observation: { question: "What is 17 + 25?" }, reward: null, done: false },
      { action: { answer: "42" }, observation: { question: "" }, reward: 1, done: true },
    ],
  },
};

describeWith([browser], "the HTML report in Chromium", () => {
  let chromium: Awaited<ReturnType<typeof launchBrowser>>;
  beforeAll(async () => {
    chromium = await launchBrowser();
  });
  afterAll(() => chromium.close());

  async function open(assessments, options = {}) {
    const html = await render("html", assessments, { base: BASE, many: assessments.length > 1 });
    const page = await chromium.newPage(options);
    const [requests, complaints] = [[], []];
    page.on("request", (request) => requests.push(request.url()));
    page.on("console", (message) => complaints.push(message.text()));
    await page.goto(pathToFileURL(join(folderWith({ "report.html": html }), "report.html")).href);
    return { page, requests, complaints };
  }

  it("is one file that shows findings at once, and evidence and episodes on a click", async () => {
    const { page, requests, complaints } = await open([mixed({ artifacts })]);
    expect(await page.title()).toMatch(/^FAIL: envs\/sums/);
    expect(await page.locator("mark:visible").allTextContents()).toEqual(["netwrok"]);
    const question = page.getByText("What is 17 + 25?");
    expect(await question.isVisible()).toBe(false);
    await page.locator(".episode summary").click();
    expect(await question.isVisible()).toBe(true);
    await page.getByText("static.timeout_ceiling").click();
    await page.locator(".check.pass").getByText("Measured").click();
    expect(await page.getByText('"episode_timeout_s": 60').isVisible()).toBe(true);
    expect([requests.length, complaints]).toEqual([1, []]);
  });

  it("plots each player at its score, even outside the range", async () => {
    const { page } = await open([mixed({ artifacts })]);
    const xs = (selector) =>
      page.locator(selector).evaluateAll((marks) => marks.map((mark) => mark.getBoundingClientRect().x));
    const [low, high] = await xs("line.limit");
    const scores = (await xs("line.mean")).map((x) => (x - low) / (high - low));
    expect(scores).toEqual([1, -0.25, 0.0625].map((score) => expect.closeTo(score, 2)));
    expect(await page.locator("circle").count()).toBe(8);
  });

  it("links the overview to each target, and fits a phone", async () => {
    const { page } = await open([sound({ target: "a" }), mixed({ artifacts })], {
      viewport: { width: 380, height: 700 },
    });
    await page.getByRole("link", { name: "envs/sums" }).click();
    expect(await page.locator(":target h1").innerText()).toContain("envs/sums");
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(380);
  });

  it("keeps a package's text as text", async () => {
    const texts = ["plain", ...fc.sample(hostileText, { seed: 1, numRuns: 150 })];
    const { page, requests } = await open([...texts, '<img src="x">&lt;'].map((text) => saturatedWith(`${text}z`)));
    const shapes = await page
      .locator("article")
      .evaluateAll((articles) =>
        articles.map((article) =>
          [...article.querySelectorAll(":not(code)")].map((node) => node.tagName + node.getAttributeNames()).join(),
        ),
      );
    expect(shapes).toHaveLength(texts.length + 1);
    expect(new Set(shapes).size).toBe(1);
    expect(await page.locator("article h1").last().textContent()).toBe('FAIL<img src="x">&lt;z');
    expect(requests).toHaveLength(1);
  });
});
