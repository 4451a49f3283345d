import { createHash } from "node:crypto";
import { symlinkSync, truncateSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { folderDigest, sourceDigest, usedFilesDigest } from "../../src/package/files/digest.js";
import { readText } from "../../src/package/files/read.js";
import { readPackage } from "../../src/package/read.js";
import { folderWith, writeFiles } from "../support/folders.js";

const VECTOR = "7de255a32bc91e73797ead716a9f069d6d9857495550bba9e8e174e3b156ef53";

it("gives the reference's digest, whatever is installed beside the source", async () => {
  const installed = {
    "node_modules/a.js": "",
    "a/__pycache__/b.pyc": "",
    ".git/HEAD": "",
    "env/pyvenv.cfg": "",
    "env/lib/a.py": "",
  };
  expect(await folderDigest(folderWith({ "nested/file.txt": "contents", ...installed }))).toBe(VECTOR);
});

it("orders files by code point", async () => {
  const names = ["a.b", "a/b", "\uff5e", "\u{1f600}"];
  const expected = createHash("sha256")
    .update(names.map((name) => `${name}\0x\0`).join(""))
    .digest("hex");
  expect(await folderDigest(folderWith(Object.fromEntries(names.map((name) => [name, "x"]))))).toBe(expected);
});

describe("files that nothing uses", () => {
  const used = { "openenv.yaml": "name: a", ".gitignore": "unused/" };
  const digestOf = async (root) => sourceDigest(await readPackage(root));

  it("are in the digest, as in the reference's, but are no change during a run", async () => {
    const root = folderWith({ ...used, "unused/log": "1" });
    const pkg = await readPackage(root);
    const before = [await sourceDigest(pkg), await usedFilesDigest(pkg)];
    expect(before).toEqual([await folderDigest(root), await folderDigest(folderWith(used))]);
    writeFiles(root, { "unused/log": "2" });
    expect(await usedFilesDigest(pkg)).toBe(before[1]);
    writeFiles(root, { "new.py": "" });
    expect(await usedFilesDigest(pkg)).not.toBe(before[1]);
  });

  it.each([
    ["a 5 GiB dump", (root) => truncateSync(join(root, "unused/a"), 5 * 1024 ** 3)],
    ["66 levels of folders", (root) => writeFiles(root, { [`unused/${"a1/".repeat(66)}b`]: "" })],
    ["a link to a data set", (root) => symlinkSync(folderWith(), join(root, "unused/data"), "junction")],
  ])("are left out of it when there is %s among them", async (_, add) => {
    const root = folderWith({ ...used, "unused/a": "" });
    add(root);
    expect(await digestOf(root)).toBe(await folderDigest(folderWith(used)));
  });
});

it("sees a change to a large folder, though the file's size and time are put back", async () => {
  const root = folderWith();
  const digestWith = (start) => {
    truncateSync(join(writeFiles(root, { "weights.bin": start }), "weights.bin"), 64 * 1024 ** 2);
    utimesSync(join(root, "weights.bin"), 1, 1);
    return folderDigest(root);
  };
  const first = await digestWith("a");
  expect(await folderDigest(root)).toBe(first);
  expect(await digestWith("b")).not.toBe(first);
});

describe.skipIf(process.platform === "win32")("links", () => {
  it("may stay inside the package", async () => {
    const root = folderWith({ "a.txt": "text" });
    symlinkSync("a.txt", join(root, "b.txt"));
    expect(await folderDigest(root)).toMatch(/^[0-9a-f]{64}$/);
    expect(readText(root, "b.txt").text).toBe("text");
  });

  it("are never followed out of it", async () => {
    const root = folderWith();
    symlinkSync(folderWith({ "private.txt": "text" }), join(root, "out"));
    await expect(folderDigest(root)).rejects.toThrow(/out: is a link that leads out/);
    for (const file of ["out/private.txt", "../private.txt"]) expect(() => readText(root, file)).toThrow(/leads out/);
  });
});
