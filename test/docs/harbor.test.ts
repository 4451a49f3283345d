import { expect, it } from "vitest";
import { connect } from "../../src/runtime/index.js";
import { follow } from "../scaffold/serving.js";
import { describeWith, engine } from "../support/peers.js";
import { block, linesOf } from "./blocks.js";
import { posixShell, reader } from "./reader.js";

describeWith([engine, posixShell], "a new Harbor task", () => {
  it("passes", async () => {
    expect(await reader().type(block("docs/harbor.md", "openenv init"))).toContain("Verdict: PASS");
  });

  it("is served", async () => {
    const [init, serve] = linesOf(block("docs/harbor-environments.md", "openenv init"));
    const { url } = await follow(reader().start(`${init}; exec ${serve} --port 0`));
    await using client = await connect(url);
    expect((await client.reset()).observation.instruction).toContain("each customer owes");
  });
});
