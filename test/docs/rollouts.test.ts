import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { calling, startEngine } from "../rollout/model-servers.js";
import { modelClients } from "../rollout/support.js";
import { REPOSITORY } from "../support/cli.js";
import { describeWith } from "../support/peers.js";
import { adapted, block } from "./blocks.js";
import { posixShell, reader } from "./reader.js";

describeWith([modelClients, posixShell], "the command for an agent", () => {
  it("plays Wordle and stores the tokens", async () => {
    await using model = await startEngine(() => calling("act", { message: "[crane]" }));
    const { home, type } = reader({ path: [join(process.env.TEST_MODEL_CLIENTS, "bin")] });
    symlinkSync(join(REPOSITORY, "examples"), join(home, "examples"));
    const command = adapted(block("docs/rollouts.md", "--agent"), { "http://localhost:8000": model.url });
    expect(await type(`${command.trim()} -n 1 --sandbox process`)).toContain("1 of 1 kept");
    const { turns } = JSON.parse(readFileSync(join(home, "runs/agent/traces/ep-000000.json"), "utf8"));
    expect(JSON.stringify(turns.at(-1).request.messages)).toContain("[crane]");
  });
});
