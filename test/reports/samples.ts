import { join } from "node:path";
import fc from "fast-check";
import { fail, pass, skip, skipFor } from "../../src/validation/check.js";
import { loadPolicy } from "../../src/validation/policy.js";
import { toResult, verdictOf } from "../../src/validation/report.js";
import { assessPackage } from "../../src/validation/reporters/assessment.js";
import { peer } from "../support/peers.js";

export const tools = peer("linters, shells and schemas in TEST_REPORT_TOOLS", () => process.env.TEST_REPORT_TOOLS);
export const toolPath = (...segments) => join(process.env.TEST_REPORT_TOOLS ?? "", ...segments);

export const BASE = process.env.GITHUB_WORKSPACE ?? process.cwd();

/** An assessment of a package whose checks ended so. */
export function assessed(outcomes, { target = "envs/sums", artifacts = {}, leftOut = [] } = {}) {
  const policy = loadPolicy("v2");
  const results = Object.entries(outcomes).map(([id, outcome]) => toResult(id, outcome, 0.25));
  const verdict = verdictOf(results, policy);
  const report = { target, signature: "openenv.yaml", policy_version: "v2", levels_run: [1, 2], results, verdict };
  return assessPackage({
    report,
    policy,
    root: join(BASE, target),
    leftOut,
    artifacts: new Map(Object.entries(artifacts)),
  });
}

export const MISSPELT = {
  at: { file: "openenv.yaml", line: 12, column: 3, length: 7, excerpt: "  netwrok: {mode: no-network}" },
  code: "manifest.unknown_key",
  message: "validation.netwrok is not a known key",
  fix: "Write `network`.",
};

const noEngine = skipFor({
  code: "run.no_engine",
  message: "No Docker engine answers.",
  fix: "Start Docker, or use `--sandbox process`.",
});

export const mixed = (options = {}) =>
  assessed(
    {
      "static.manifest": fail(MISSPELT, { port: { value: 7860, origin: "EXPOSE (Dockerfile:4)" } }),
      "static.layout": fail({ at: { file: "Dockerfile", line: 9 }, message: "An archive is left.", detail: "/a.tgz" }),
      "static.timeout_ceiling": pass("The time limit is within the bound.", { episode_timeout_s: 60 }),
      "runtime.startup": noEngine,
      "runtime.seed_control": noEngine,
    },
    options,
  );

export const sound = (options = {}) => assessed({ "static.manifest": pass("The manifest is valid.") }, options);

/** A run that played: an exploit with a warning and a note beside it, a warning on a pass, and a waived fault. */
export const played = (options = {}) =>
  assessed(
    {
      "static.oci_labels": pass("It passes with 1 finding waived.", {}, [
        { code: "labels.missing", level: "note", message: "No labels.", fix: "Add them.", waived: "Never shipped." },
      ]),
      "runtime.startup": pass("It starts."),
      "runtime.seed_control": pass("Seeds repeat.", {}, [
        { code: "seed.one_task", level: "warning", message: "Every seed gives one task.", fix: "Use the seed." },
        { code: "seed.assumed", level: "note", message: "Seed 42 was assumed." },
      ]),
      "semantic.floor_gap": fail(
        [
          { code: "reward.assumed", level: "note", message: "The range was assumed." },
          { code: "reward.close", level: "warning", message: "A guess earns 0.4." },
          {
            code: "reward.hedge",
            level: "fault",
            message: "A list of numbers earns 1.",
            fix: "Compare exactly.",
            data: { transcript: "transcripts/reward.hedge.json", plan: { actions: [{ answer: "1 2 3" }] } },
          },
        ],
        { coverage: { episodes: 2400, tasks_played: 24, tasks_total: 300, complete: true } },
      ),
    },
    options,
  );

// What means something in one of the formats.
const SYNTAX = [
  ..."<>&\"'`|\\*_~[](){}#@!%:,=-+$ \t\n\r\u0000\u001b\u009b\u202e\u2028\uffff\ud800漢😀",
  ...["</pre>", "</style>", "<img src=x>", "<script>", "<!--", "]]>", "&amp;", "```", "\n# ", "\n---\n", "\n    "],
  ...["[a](b)", "![a](b)", "http://a.invalid", "www.a.invalid", "a@b.invalid", "\n::error::", "%0A", "\u001b[2J", "1."],
  ...["##[error]", "\n  ::add-mask::", "\r::stop-commands::x"],
];

export const hostileText = fc
  .array(fc.oneof(fc.constantFrom(...SYNTAX), fc.constantFrom("a", "word ")), { minLength: 1, maxLength: 10 })
  .map((parts) => parts.join(""));

/** An assessment with `text` everywhere that a package or a server has a say. */
export function saturatedWith(text) {
  const data = { transcript: "transcripts/plan.json", plan: text };
  const finding = {
    message: text,
    fix: text,
    detail: text,
    data,
    at: { file: text, line: 2, column: 2, excerpt: text },
  };
  const turns = [{ action: text, observation: { [text]: text }, reward: text, done: text }];
  const assessment = assessed(
    {
      "static.manifest": fail(finding, { port: { value: text, origin: text } }),
      "static.sbom": pass(text, {}, [{ message: text }, { message: `${text}!`, waived: text }]),
      "runtime.startup": skip(text, `${text}.`),
    },
    {
      artifacts: {
        "transcripts/plan.json": { player: text, seed: 1, turns },
        "tasks.jsonl": JSON.stringify({ task: { text }, name: text, status: "bad", reasons: [text] }),
        "scores.json": { range: [0, 1], players: [{ name: text, role: "canary", scores: [0] }] },
      },
    },
  );
  return { ...assessment, target: text };
}
