import { randomUUID } from "node:crypto";
import { execa } from "execa";
import { expect, it, onTestFinished } from "vitest";
import { servedPackage } from "../catalogue/served-package.js";
import { describeWith, engine, REGISTRY, registry } from "../support/peers.js";
import { useHubs } from "../support/publishing.js";
import { adapted, block } from "./blocks.js";
import { posixShell, reader } from "./reader.js";

describeWith([engine, registry, posixShell], "the commands for publishing", () => {
  const newHub = useHubs();

  it("make two Spaces and an image with three tags", async () => {
    const [hub, owner] = [await newHub(), randomUUID()];
    (await hub.addRepo("lab/sums")).write({ "old/notes.txt": "Old" });
    const tags = ["1.0.0", "1.2.0", "latest"];
    const images = tags.map((tag) => `${REGISTRY}/${owner}/sums:${tag}`);
    onTestFinished(() => execa("docker", ["image", "rm", ...images], { reject: false }));

    const commands = adapted(block("docs/publishing.md", "--dry-run"), {
      "ghcr.io/acme": `${REGISTRY}/${owner}`,
      "acme/sums": "lab/sums",
    });
    await reader({ myEnv: servedPackage(), env: { ...hub.env, OPENAI_API_KEY: "not-a-key" } }).type(commands, {
      folder: "my-env",
    });
    expect(hub.repo("author/sums")).toMatchObject({ private: true, secrets: { OPENAI_API_KEY: "not-a-key" } });
    expect(hub.repo("lab/sums").paths()).toContain("Dockerfile");
    expect(hub.repo("lab/sums").paths()).not.toContain("old/notes.txt");
    const listing = await (await fetch(`http://${REGISTRY}/v2/${owner}/sums/tags/list`)).json();
    expect(listing.tags.sort()).toEqual(tags);
  });
});
