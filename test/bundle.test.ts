import { expect, it } from "vitest";
import { dockerfile, servedPackage } from "./catalogue/served-package.js";
import { openenv } from "./support/cli.js";
import { folderWith } from "./support/folders.js";

it("the built command keeps the named exports of a CommonJS package that it loads on use", async () => {
  const files = {
    Dockerfile: dockerfile({ steps: "COPY package.json pnpm-lock.yaml ./\nRUN pnpm install --frozen-lockfile" }),
    "package.json": JSON.stringify({ dependencies: { a: "^1.0.0" } }),
    "pnpm-lock.yaml":
      "lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n      a: {specifier: ^1.0.0, version: 1.0.0}\npackages:\n  a@1.0.0: {}\n",
  };
  const only = ["--only", "static.dependency_pinning", "--skip-build", "--json"];
  const { stdout } = await openenv(["validate", folderWith(servedPackage({ files })), ...only]);
  expect(JSON.parse(stdout).results.at(-1)).toMatchObject({ check_id: "static.dependency_pinning", status: "pass" });
});
