// `openenv view` on 100,000 episodes, beside a program that only parses the same file.
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { atMost, newFolder, ours, printRow, sideBySide, timeOf } from "./measure.mjs";

const TASKS = 12_500;
const GROUP = 8;
const PARSE = `require("readline").createInterface(require("fs").createReadStream(process.argv[1])).on("line", JSON.parse)`;

function episode(index, attempt) {
  const reward = Number(attempt < index % (GROUP + 1));
  const question = `A shop sells ${index} pens a day. How many does it sell in a week?`;
  const answer = `${"There are seven days in a week, so I multiply by seven. ".repeat(12)}${index * (6 + reward)}`;
  const task = { split: "train", index };
  return {
    episode_id: `ep-${String(index * GROUP + attempt).padStart(6, "0")}`,
    messages: [
      { role: "user", content: question },
      { role: "assistant", content: answer },
      { role: "user", content: reward ? "Right." : "Wrong." },
    ],
    reward,
    done: true,
    tool_trace: [{ tool_name: "act", arguments: { answer }, result: { data: {}, done: true, metadata: { reward } } }],
    metrics: { turns: 1, tool_calls: 1, truncated: false },
    task,
    extra: { seed: index, reset: { ...task, seed: index }, actions: [{ answer }] },
  };
}

export default async function measure() {
  const run = newFolder();
  const results = join(run, "results.jsonl");
  writeFileSync(join(run, "metadata.json"), JSON.stringify({ env: "shop", num_episodes_requested: TASKS * GROUP }));
  for (let index = 0; index < TASKS; index++) {
    const lines = Array.from({ length: GROUP }, (_, attempt) => `${JSON.stringify(episode(index, attempt))}\n`);
    appendFileSync(results, lines.join(""));
  }
  const figures = await sideBySide(3, {
    ours: timeOf(ours("view", run)),
    floor: timeOf([process.execPath, "-e", PARSE, results]),
  });
  printRow("`view` of 100,000 episodes", "ms", figures, atMost(8, "floor"));
}
