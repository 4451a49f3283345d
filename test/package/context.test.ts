import { mkdirSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { buildRequestFor } from "../../src/launch/image.js";
import { fileFindings } from "../../src/package/files/findings.js";
import { readPackage } from "../../src/package/read.js";
import { filesToSend } from "../../src/sandbox/building.js";
import { validate } from "../../src/validation/validate.js";
import { dockerfile } from "../catalogue/served-package.js";
import { folderWith } from "../support/folders.js";
import { LEAKED_TOKEN, LFS_POINTER, packageWith } from "../support/publishing.js";

const empty = (...paths) => Object.fromEntries(paths.map((path) => [path, ""]));
const served = (files, copy = ".") =>
  folderWith({ "openenv.yaml": "name: a", Dockerfile: `FROM a:1\nCOPY ${copy} /app/\n`, ...files });
const task = (files) => folderWith({ "task.toml": "", "environment/Dockerfile": "FROM a:1\nCOPY . /app\n", ...files });

const entriesOf = async (root) => buildRequestFor(await readPackage(root)).files().entries;
const pathsIn = async (root) =>
  (await entriesOf(root))
    .map(({ path }) => path)
    .filter((path) => !/^(Dockerfile|openenv.yaml|\.\w+ignore)$/.test(path));
const findingsOf = async (root) => fileFindings(await readPackage(root));

describe("a served package's build", () => {
  it("is given what is only named like a secret, and is told what stays behind", async () => {
    const root = served({ ...empty("answer.key", "server/secret", ".env", "a.log", "x.pyc"), ".gitignore": "*.log" });
    expect(await pathsIn(root)).toEqual(["answer.key", "server", "server/secret"]);
    expect((await findingsOf(root)).map(({ level, message }) => `${level} ${message}`)).toEqual([
      "note Left out of the image, and of a push, by the rule for credential files: .env.",
      "note Left out of the image, and of a push, by .gitignore:1: a.log.",
    ]);
  });

  it.each(["dist", "dist/*.js"])("is given an ignored %s that it copies by name, with a warning", async (source) => {
    const root = served({ ...empty("dist/a.js", "dist/.env", "logs/a"), ".gitignore": "dist\nlogs" }, source);
    expect(await pathsIn(root)).toEqual(["dist", "dist/a.js"]);
    expect(await findingsOf(root)).toMatchObject([
      { code: "file.not_shipped", level: "warning", message: expect.stringContaining("left out by .gitignore:1") },
    ]);
  });

  it("is given an empty folder only if it copies it by name", async () => {
    const root = served({}, "logs");
    for (const folder of ["logs", "other"]) mkdirSync(join(root, folder));
    expect(await pathsIn(root)).toEqual(["logs"]);
  });

  it.each([
    ["plain", (text) => text, []],
    ["with a BOM and CRLF", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`, []],
    ["in UTF-16", (text) => Buffer.from(`\uFEFF${text}`, "utf16le"), ["file.ignore_encoding"]],
  ])("follows a .dockerignore saved %s, exceptions included", async (_, save, codes) => {
    const files = empty("data/big", "data/keep/small", "logs/a", "src/a.md", "b.md");
    const root = served({ ...files, ".dockerignore": save("data\n!./data/keep\nlogs/\n*.md\n") });
    expect(await pathsIn(root)).toEqual(["data", "data/keep", "data/keep/small", "src", "src/a.md"]);
    expect((await findingsOf(root)).map(({ code }) => code)).toEqual(codes);
  });

  it("warns of a Git LFS pointer that it copies", async () => {
    const root = served({ "data/a.xlsx": LFS_POINTER, "logo.png": LFS_POINTER }, "data");
    expect(await findingsOf(root)).toMatchObject([{ code: "file.lfs_pointer", at: { file: "data/a.xlsx" } }]);
  });

  it("gets the manifest's variables as arguments, as on a Space", async () => {
    const manifest = "name: a\nvariables: {SIZE: 1.50, FAST: true, OTHER: x}";
    const root = served({ "openenv.yaml": manifest, Dockerfile: "FROM a:1\nARG SIZE FAST BUILD_MODE=in-repo\n" });
    const { buildArgs } = buildRequestFor(await readPackage(root), { buildArgs: { FAST: "no" } });
    expect(buildArgs).toEqual({ SIZE: "1.50", FAST: "no", BUILD_MODE: "standalone" });
  });
});

describe("a Harbor task's build", () => {
  const fixtures = [".env", ".git", ".git/HEAD", "a.log", "node_modules", "node_modules/a", "outputs", "outputs/a"];
  const files = empty(
    ...[".env", ".git/HEAD", "a.log", "node_modules/a", "outputs/a", "b"].map((path) => `environment/${path}`),
  );

  it("is given all that .dockerignore leaves", async () => {
    const root = task({ ...files, ".gitignore": "*.log", "environment/.dockerignore": "b" });
    expect(await pathsIn(root)).toEqual(fixtures);
  });

  it.skipIf(process.platform === "win32")("keeps a link as a link, wherever it leads", async () => {
    const root = task();
    const outside = folderWith({ private: "" });
    symlinkSync(outside, join(root, "environment/data"));
    symlinkSync(outside, join(root, "jobs"));
    expect(await entriesOf(root)).toMatchObject([{ path: "Dockerfile" }, { type: "symlink", target: outside }]);
  });

  it("has the time limit that the task declares", async () => {
    const root = task({ "task.toml": "[environment]\nbuild_timeout_sec = 3000\n" });
    expect(buildRequestFor(await readPackage(root)).timeoutMs).toBe(3_000_000);
  });

  it("is not sent to another machine with a real secret in it", async () => {
    const send = async (text) => {
      const root = task({ "environment/.env": text });
      return filesToSend(root, buildRequestFor(await readPackage(root)));
    };
    expect((await send("MODE=dev")).entries).toHaveLength(2);
    await expect(send(`\nKEY=${LEAKED_TOKEN}`)).rejects.toThrow(".env:2: holds a Hugging Face token");
  });
});

describe("the limits", () => {
  async function manifestRow(files) {
    const root = packageWith({ Dockerfile: dockerfile({ steps: "COPY . /src" }), "dump.sql": "", ...files });
    truncateSync(join(root, "dump.sql"), 30 * 1024 ** 3);
    const { report } = await validate(root, { level: "static", skipBuild: true, only: ["static.manifest"] });
    return report.results[0];
  }

  it("refuse what is used, and name the option that raises them", async () => {
    const { status, evidence, remediation } = await manifestRow();
    expect([status, evidence[0]]).toEqual(["error", "dump.sql: takes the package past the limit of 20 GiB"]);
    expect(remediation).toContain("validation/options.yaml");
  });

  it("do not count what is ignored", async () => {
    expect((await manifestRow({ ".gitignore": "*.sql" })).status).toBe("pass");
  });

  it.each([
    [served, "context_files: 2", "2 files"],
    [task, "context_mb: 1", "1 MiB"],
  ])("come from the package's options (%#)", async (make, option, limit) => {
    const root = make({ "validation/options.yaml": `limits: {${option}}`, "environment/a": Buffer.alloc(2 ** 20) });
    await expect(entriesOf(root)).rejects.toThrow(`past the limit of ${limit}`);
  });
});
