import { expect, it } from "vitest";
import { readPackage } from "../../src/package/read.js";
import { startRun } from "../../src/validation/engine/run-context.js";
import { declaredAppFindings } from "../../src/validation/evidence/declared-app.js";
import { loadPolicy } from "../../src/validation/policy.js";
import { folderWith } from "../support/folders.js";
import { describeWith, engine } from "../support/peers.js";

const apps = {
  "env/server/good.py": "app = 1",
  "env/server/relative.py": "from .. import game",
  "env/server/needs_library.py": "import a_library_of_another_interpreter",
};

async function findingsFor(app, command = "./start.sh", from = "python:3.12-slim") {
  const Dockerfile = `FROM ${from}\nCOPY env /app/env\nCMD ${command}\n`;
  const source = await readPackage(folderWith({ ...apps, Dockerfile, "openenv.yaml": `name: a\napp: ${app}\n` }));
  const { context, cleanUp } = startRun(source, loadPolicy("v2"), {});
  return declaredAppFindings(context).finally(cleanUp);
}

describeWith([engine], "the manifest's app", () => {
  it.each([
    ["server.relative:app", "relative import beyond top-level package"],
    ["server.absent:app", "No module named 'server'"],
    ["server.good:application", "server.good has no application"],
  ])("%s draws a warning", async (app, cause) => {
    const message = expect.stringContaining(cause);
    expect(await findingsFor(app)).toMatchObject([
      { level: "warning", at: { file: "openenv.yaml", line: 2 }, message },
    ]);
  });

  it.each([
    ["loads from a folder that the start script may enter", ["server.good:app"]],
    ["lacks only a library", ["server.needs_library:app"]],
    ["is what the image starts", ["server.absent:app", "uvicorn server.absent:app"]],
    ["cannot be tried without Python", ["server.absent:app", "./start.sh", "debian:bookworm-slim"]],
  ])("draws none if it %s", async (_, settings) => expect(await findingsFor(...settings)).toEqual([]));
});
