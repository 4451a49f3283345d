import { execFileSync, spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { listPackageFiles } from "../../src/package/files/list.js";
import { folderWith } from "../support/folders.js";
import { describeWith, peer } from "../support/peers.js";

const empty = (...paths) => Object.fromEntries(paths.map((path) => [path, ""]));
const pathsIn = (root, options) => listPackageFiles(root, options).files.map(({ path }) => path);

it("leaves out environments, caches and credentials, whatever .gitignore says", () => {
  const junk = [
    ".env",
    "a/.env.local",
    "venv/x",
    "py311/pyvenv.cfg",
    "a/node_modules/x",
    "a/__pycache__/x",
    "x.pyc",
    ".git/HEAD",
  ];
  const wanted = [".dockerignore", ".env.example", ".python-version", "env/game.py"];
  const root = folderWith({ ...empty(...junk, ...wanted), ".gitignore": "!.env\n!venv/\n.gitignore" });
  expect(pathsIn(root)).toEqual(wanted);
});

it("says which rule left a path out", () => {
  const root = folderWith({ ...empty("a/logs/x", "b.csv", ".env"), "a/.gitignore": "# logs\r\nlogs/\r\n" });
  expect(listPackageFiles(root, { exclude: "*.csv" }).leftOut).toEqual([
    { path: ".env", by: "the defaults" },
    { path: "a/logs/", by: "a/.gitignore:2" },
    { path: "b.csv", by: "line 1 of the --exclude file" },
  ]);
});

it("lets --exclude leave out more, as the reference reads it, and bring back what is ignored", () => {
  const root = folderWith({
    ...empty("dist/a.js", "data/x/a.csv", "data/a.txt", "notes.md", ".env.test"),
    ".gitignore": "dist/",
  });
  const exclude = "./notes.md\ndata/*.csv\n.gitignore\n!dist/\n!.env.test";
  expect(pathsIn(root, { exclude })).toEqual([".env.test", "data/a.txt", "dist/a.js"]);
});

it("keeps the files that are needed, in an ignored folder too", () => {
  const root = folderWith({ ...empty("docker/Dockerfile", "docker/x", ".dockerignore"), ".gitignore": "docker/\n.*" });
  expect(pathsIn(root, { needed: ["docker/Dockerfile", ".dockerignore", "absent"] })).toEqual([
    ".dockerignore",
    "docker/Dockerfile",
  ]);
});

it("follows the rules of the repository around the package, unless they ignore all of it", () => {
  const top = folderWith({
    ...empty("envs/a/model.ckpt", "envs/a/local.txt", "envs/a/keep.py", "tmp/b/keep.py"),
    ".git/info/exclude": "local.txt",
    ".gitignore": "*.ckpt\n/keep.py\ntmp/",
  });
  expect(pathsIn(join(top, "envs", "a"))).toEqual(["keep.py"]);
  expect(pathsIn(join(top, "tmp", "b"))).toEqual(["keep.py"]);
});

describe.skipIf(process.platform === "win32")("links", () => {
  const withLinks = (links) => {
    const root = join(folderWith({ "outside.txt": "", ...empty("p/data/a.txt", "p/data/b.pyc", "p/.env") }), "p");
    for (const [link, target] of Object.entries(links)) symlinkSync(target, join(root, link));
    return root;
  };

  it("stand for the listed files that they lead to", () => {
    expect(pathsIn(withLinks({ copy: "data", "data/c.txt": "a.txt" }))).toEqual([
      "copy/a.txt",
      "copy/c.txt",
      "data/a.txt",
      "data/c.txt",
    ]);
  });

  it.each([
    ["../outside.txt", "link: is a link that leads out of the package"],
    [".env", "link: is a link to .env, which is left out by the defaults"],
    ["missing", "link: is a link that leads nowhere"],
    [".", "link: is a link that leads in a circle"],
  ])("are refused when they lead to %s", (target, message) => {
    expect(() => pathsIn(withLinks({ link: target }))).toThrow(message);
  });

  it("are not looked at when they are ignored", () => {
    expect(pathsIn(withLinks({ link: "../outside.txt" }), { exclude: "link" })).toEqual(["data/a.txt"]);
  });
});

const git = peer("git", () => spawnSync("git", ["--version"]).status === 0);

describeWith([git], "compared with git", () => {
  it("lists the same files for any nested rules", () => {
    const folders = ["", "a/", "a/b/", "b/", "b/a/", "[x] y/"];
    const files = empty(
      ...folders.flatMap((folder) => ["t.json", "tasks.json", "A.log", "c"].map((name) => folder + name)),
    );
    const name = fc.constantFrom("a", "b", "c", "*", "**", "*.json", "tasks.json", "t?sks.*", "a.log", "[A-C].log");
    const rule = fc
      .tuple(
        fc.constantFrom("", "!"),
        fc.constantFrom("", "", "/"),
        fc.array(name, { minLength: 1, maxLength: 2 }),
        fc.constantFrom("", "", "/", " "),
      )
      .map(([not, start, names, end]) => not + start + names.join("/") + end);
    const repository = folderWith();
    execFileSync("git", ["init", "-q", repository]);
    fc.assert(
      fc.property(fc.dictionary(fc.constantFrom(...folders), fc.array(rule, { maxLength: 4 })), (rules) => {
        const ignoreFiles = Object.entries(rules).map(([folder, lines]) => [`${folder}.gitignore`, lines.join("\n")]);
        const root = folderWith({ ...files, ...Object.fromEntries(ignoreFiles) });
        const command = [
          `--git-dir=${join(repository, ".git")}`,
          "-c",
          "core.ignorecase=false",
          "ls-files",
          "-zo",
          "--exclude-per-directory=.gitignore",
        ];
        const expected = execFileSync("git", command, { cwd: root, encoding: "utf8" }).split("\0").filter(Boolean);
        expect(pathsIn(root)).toEqual(expected.sort());
      }),
      { seed: 1, numRuns: 120 },
    );
  });
});
