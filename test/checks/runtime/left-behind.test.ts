/** @module-tag long */
// What an episode leaves on the server, and what the server leaves unsaid.
import { expect, it } from "vitest";
import { findingsOf } from "../../catalogue/run.js";
import { environment } from "../../catalogue/twins.js";

const text = { type: "string" };

const parcels = (table) =>
  environment(
    { op: { enum: ["read", "write", "close"] }, note: text },
    ["op"],
    `session.id = 100 + random(900); session.table = ${table}; return { id: session.id };`,
    `const { id, table } = session;
     if (action.op === "write") table[id] = action.note;
     return [{ id, record: action.op === "read" ? (table[id] ?? "none") : undefined }, action.op === "close" && id in table, action.op === "close" || session.steps >= 5];`,
    {
      setup: "const shared = {};",
      oracle:
        "(() => { let turn = 0; return () => [{ op: 'read' }, { op: 'write', note: 'sent' }, { op: 'close' }][turn++]; })()",
      actions: [{ op: "close" }],
    },
  );

it("a table outlives its episode, and each play writes the same into it", async () => {
  expect((await findingsOf("runtime.episode_isolation", parcels("shared"))).join()).toMatch(
    /^fault episode.residue: .*"none", then "sent"/,
  );
  expect(await findingsOf("runtime.episode_isolation", parcels("{}"))).toEqual([]);
});

const quiz = (shown) =>
  environment(
    { answer: text },
    ["answer"],
    `const level = random(3); return { question: "Which river is it? " + random(900), ${shown} };`,
    "return [{}, 0, true];",
    {
      manifest: { tasks: [{ id: "easy" }, { id: "medium" }, { id: "hard" }] },
      actions: [{ answer: "x" }],
    },
  );

it("no reset chooses among the tasks that the manifest lists", async () => {
  expect((await findingsOf("runtime.seed_control", quiz('level: "medium"'))).join()).toMatch(
    /^warning tasks.unreached: openenv.yaml lists the tasks easy, medium/,
  );
  expect(await findingsOf("runtime.seed_control", quiz('level: ["easy", "medium", "hard"][level]'))).toEqual([]);
});

it("an episode ends without saying so", async () => {
  const files = environment(
    { answer: text },
    ["answer"],
    "return { n: random(900) };",
    'if (session.steps > 40) throw new Error("Reset first."); return [{}, 0, false];',
    { actions: [{ answer: "x" }], validation: { capabilities: { oracle: null } } },
  );
  expect((await findingsOf("runtime.reward_well_formed", files)).join()).toMatch(
    /warning episode.never_ends: None of \d+ episodes reached `done`/,
  );
});
