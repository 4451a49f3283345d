import { createHash } from "node:crypto";
import { symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { readText } from "../../src/package/files/read.js";
import { sourceDigest } from "../../src/package/files/tree.js";
import { folderWith } from "../support/folders.js";

const VECTOR = "7de255a32bc91e73797ead716a9f069d6d9857495550bba9e8e174e3b156ef53";

it("gives the reference's digest, whatever is installed beside the source", async () => {
  const installed = {
    "node_modules/a.js": "",
    "a/__pycache__/b.pyc": "",
    ".git/HEAD": "",
    "env/pyvenv.cfg": "",
    "env/lib/a.py": "",
  };
  expect(await sourceDigest(folderWith({ "nested/file.txt": "contents", ...installed }))).toBe(VECTOR);
});

it("orders files by code point", async () => {
  const names = ["a.b", "a/b", "\uff5e", "\u{1f600}"];
  const expected = createHash("sha256")
    .update(names.map((name) => `${name}\0x\0`).join(""))
    .digest("hex");
  expect(await sourceDigest(folderWith(Object.fromEntries(names.map((name) => [name, "x"]))))).toBe(expected);
});

it("refuses a tree past its limits before reading it", async () => {
  await expect(sourceDigest(folderWith({ [`${"a/".repeat(66)}b`]: "" }))).rejects.toThrow(/64 levels/);
  const root = folderWith({ "weights.bin": "" });
  truncateSync(join(root, "weights.bin"), 5 * 1024 ** 3);
  await expect(sourceDigest(root)).rejects.toThrow(/weights.bin: takes the package past the limit of 4 GiB/);
});

describe.skipIf(process.platform === "win32")("links", () => {
  it("may stay inside the package", async () => {
    const root = folderWith({ "a.txt": "text" });
    symlinkSync("a.txt", join(root, "b.txt"));
    expect(await sourceDigest(root)).toMatch(/^[0-9a-f]{64}$/);
    expect(readText(root, "b.txt").text).toBe("text");
  });

  it("are never followed out of it", async () => {
    const root = folderWith();
    symlinkSync(folderWith({ "private.txt": "text" }), join(root, "out"));
    await expect(sourceDigest(root)).rejects.toThrow(/out: is a link that leads out/);
    for (const file of ["out/private.txt", "../private.txt"]) expect(() => readText(root, file)).toThrow(/leads out/);
  });
});
