import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { validate } from "../../src/validation/validate.js";
import { folderWith } from "../support/folders.js";

const MANIFEST = readFileSync("src/templates/typescript/openenv.yaml", "utf8");

async function statusesWith(name) {
  const folder = folderWith({
    "openenv.yaml": `${MANIFEST}${name}: 1\nresources:\n  memory: 2${name}\n`,
    "README.md": `---\nsdk: docker\napp_port: 8000\nsuggested_hardware: ${name}\n${name}: 1\n---\n`,
    "package.json": JSON.stringify({ scripts: {}, dependencies: { [name]: "1.0.0" } }),
    "package-lock.json": JSON.stringify({ lockfileVersion: 3, packages: { "": {} } }),
    Dockerfile: [
      "FROM node:22.1.0",
      "COPY . .",
      `RUN ${name} install -o x https://example.com/x`,
      `RUN npm run ${name} && npm ${name} && uv ${name} && pip ${name} && npm ci`,
      `CMD ["${name}"]`,
    ].join("\n"),
  });
  const { report } = await validate(folder, { level: "static", skipBuild: true });
  return JSON.stringify(report.results.map(({ status, evidence }) => [status, evidence])).replaceAll(name, "NAME");
}

it.each(["constructor", "__proto__", "toString"])("takes %s in a package for any other name", async (name) => {
  expect(await statusesWith(name)).toBe(await statusesWith("q".repeat(name.length)));
});
