// Bundling changes how other packages load, so what loads them on use is also run as it is installed.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { expect, it } from "vitest";
import { REPOSITORY } from "../support/cli.js";
import { folderWith } from "../support/folders.js";
import { describeWith, engine } from "../support/peers.js";
import { specFor } from "./contract.js";

describeWith([engine], "the built library", () => {
  it("builds with no docker command, and moves files in and out", async () => {
    const root = folderWith({ Dockerfile: "FROM node:22-slim\nCOPY a /a\n", a: "built in" });
    const script = `
      import { openProvider } from ${JSON.stringify(pathToFileURL(join(REPOSITORY, "dist/index.js")))};
      const provider = await openProvider("docker");
      const image = await provider.build({ root: ${JSON.stringify(root)}, context: "." });
      const sandbox = await provider.create({ ...${JSON.stringify(specFor("", { profile: "task", idle: true }))}, image });
      try {
        await sandbox.upload([{ path: "/b", content: "sent in" }]);
        for (const path of ["/a", "/b"]) console.log(String(await sandbox.download(path, 100)));
      } finally {
        await sandbox.stop();
      }`;
    const { stdout } = await execa(process.execPath, ["--input-type=module", "-e", script], { env: { PATH: root } });
    expect(stdout).toBe("built in\nsent in");
  });
});
