import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { pack } from "tar-stream";
import { describe, expect, it } from "vitest";
import { parseDockerfile } from "../../src/package/dockerfile/dockerfile.js";
import { readSavedImage } from "../../src/validation/image/archive.js";
import { compareFiles } from "../../src/validation/image/compare.js";
import { flatten, readLayer } from "../../src/validation/image/layer.js";
import { ownSteps } from "../../src/validation/image/own-layers.js";
import { compilerAt, isVolatile, packageCacheAt } from "../../src/validation/image/paths.js";

/** A tar of `{ name: content }`; an object in place of the content is a header. */
function tar(entries) {
  const archive = pack();
  for (const [name, value] of Object.entries(entries)) {
    const isHeader = value.constructor === Object;
    archive.entry({ name, ...(isHeader && value) }, isHeader ? "" : value);
  }
  archive.finalize();
  return buffer(archive);
}

const inPieces = (bytes, size = 4096) =>
  Readable.from(
    Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) => bytes.subarray(at * size, (at + 1) * size)),
  );
const layerOf = async (entries) => readLayer(inPieces(await tar(entries)));
const filesOf = async (...layers) => flatten(await Promise.all(layers.map(layerOf)));
const blobName = (bytes) => `blobs/sha256/${createHash("sha256").update(bytes).digest("hex")}`;

describe("a saved image", () => {
  const config = JSON.stringify({ history: [{}, { empty_layer: true }, {}] });
  const manifest = (Layers) => JSON.stringify([{ Config: "config.json", Layers }]);
  const pathsOf = ({ layers }) => layers.map(({ layer }) => layer.files.map(({ path }) => path));

  it("is read in the old layout, where a repeated layer is a link", async () => {
    const saved = await tar({
      "a/layer.tar": await tar({ "{a}": "1" }),
      "b/layer.tar": { type: "symlink", linkname: "../a/layer.tar" },
      "config.json": config,
      "manifest.json": manifest(["a/layer.tar", "b/layer.tar"]),
    });
    const image = await readSavedImage(inPieces(saved));
    expect(pathsOf(image)).toEqual([["/{a}"], ["/{a}"]]);
    expect(image.madeLayer).toEqual([true, false, true]);
  });

  it("is read in the OCI layout, with compressed and empty layers, however the stream is cut", async () => {
    const blobs = [gzipSync(await tar({ "./etc/a": "1" })), Buffer.alloc(1024), await tar({ b: "2" })];
    const saved = await tar({
      ...Object.fromEntries(blobs.toReversed().map((blob) => [blobName(blob), blob])),
      "config.json": config,
      "manifest.json": manifest(blobs.map(blobName)),
    });
    const readsAlike = fc.asyncProperty(fc.integer({ min: 1, max: 3000 }), async (size) => {
      expect(pathsOf(await readSavedImage(inPieces(saved, size)))).toEqual([["/etc/a"], [], ["/b"]]);
    });
    await fc.assert(readsAlike, { seed: 1, numRuns: 20 });
  });

  it("passes over a layer that is known", async () => {
    const known = await layerOf({ known: "" });
    const saved = await tar({ x: "not even a tar", "manifest.json": manifest(["x"]) });
    expect(pathsOf(await readSavedImage(inPieces(saved), async (name) => (name === "x" ? known : undefined)))).toEqual([
      ["/known"],
    ]);
    await expect(readSavedImage(inPieces(saved))).rejects.toThrow("layer x is in a format that cannot be read");
  });

  it("is refused when it is cut short", async () => {
    const saved = await tar({ x: await tar({ a: "1".repeat(5000) }), "manifest.json": manifest(["x"]) });
    await expect(readSavedImage(inPieces(saved.subarray(0, 3000)))).rejects.toThrow(/end of data/);
  });
});

it("applies whiteouts to the lower layers only", async () => {
  const files = await filesOf(
    { "a/1": "", "ab/1": "", "b/1": "", "c/": { type: "directory" }, "c/1": "" },
    { ".wh.a": "", "b/.wh..wh..opq": "", "b/2": "", c: "" },
  );
  expect([...files.keys()].sort()).toEqual(["/ab/1", "/b/2", "/c"]);
});

it("reads what each package manager records", async () => {
  const files = await filesOf({
    "var/lib/dpkg/status":
      "Package: a\nStatus: install ok installed\nVersion: 1:1\n\nPackage: x\nStatus: deinstall ok config-files\n",
    "var/lib/dpkg/status.d/b": "Package: b\nVersion: 2\n",
    "lib/apk/db/installed": "P:c\nV:3-r0\n\nP:d\nV:4\n",
    "var/lib/rpmmanifest/container-manifest-2": "e\t5-1\t0\n",
    "opt/conda/conda-meta/f.json": '{"name": "f", "version": "6"}',
    "store/ab": '{"name": "@s/g", "version": "7.0.0"}',
    "w/node_modules/.pnpm/@s+g@7.0.0/node_modules/@s/g/package.json": { type: "link", linkname: "store/ab" },
    "w/node_modules/h/test/node_modules/x/package.json": "{}",
    "site-packages/i-8.egg-info": "Name: i\nVersion: 8\n\nVersion: 9 is next",
  });
  const listed = [...files.values()].flatMap(({ packages = [] }) => packages);
  expect(listed.map(({ ecosystem, name, version }) => `${ecosystem} ${name} ${version}`).join(", ")).toBe(
    "deb a 1:1, deb b 2, apk c 3-r0, apk d 4, rpm e 5-1, conda f 6, npm @s/g 7.0.0, pypi i 8",
  );
});

describe("two builds", () => {
  const compare = async (first, second) => compareFiles(await filesOf(first), await filesOf(second));
  const pyc = (stamp, code) => Buffer.concat([Buffer.alloc(16, stamp), Buffer.from(code)]);
  function zip(stamp, checksum) {
    const [entry, end] = [Buffer.alloc(46), Buffer.alloc(22)];
    entry.write("PK\x01\x02");
    entry.writeUInt32LE(stamp, 12);
    entry.writeUInt32LE(checksum, 16);
    end.write("PK\x05\x06");
    return Buffer.concat([entry, end]);
  }

  it.each([
    ["a.pyc", pyc(1, "x"), pyc(2, "x"), pyc(1, "y")],
    ["etc/shadow", "app:!:20000:0:::\n", "app:!:20001:0:::\n", "app:$6$x:20000:0:::\n"],
    ["a.whl", zip(1, 7), zip(2, 7), zip(1, 8)],
  ])("may differ in the time stamp of %s, and in nothing else", async (path, first, later, other) => {
    expect(await compare({ [path]: first }, { [path]: later })).toEqual([]);
    expect(await compare({ [path]: first }, { [path]: other })).toEqual([
      { path: `/${path}`, how: "has other contents" },
    ]);
  });

  it("differ in modes and links", async () => {
    const link = (linkname) => ({ type: "symlink", linkname });
    expect(await compare({ a: { mode: 0o644 }, b: link("x") }, { a: { mode: 0o755 }, b: link("y") })).toEqual([
      { path: "/a", how: "has mode 644, then 755" },
      { path: "/b", how: "leads elsewhere" },
    ]);
  });
});

it.each([
  [
    "BuildKit",
    [
      "RUN /bin/sh -c base # buildkit",
      "WORKDIR /app",
      "RUN |1 A=b /bin/sh -c x # buildkit",
      "ENV A=b",
      "COPY a b # buildkit",
    ],
  ],
  [
    "the classic builder",
    [
      "/bin/sh -c base",
      "/bin/sh -c #(nop) WORKDIR /app",
      "|1 A=b /bin/sh -c x",
      "/bin/sh -c #(nop)  ENV A=b",
      "/bin/sh -c #(nop) COPY file:1 in b",
    ],
  ],
])("tells the package's layers from the base's in the history of %s", (_, history) => {
  const dockerfile = parseDockerfile(
    "FROM a:1 AS first\nWORKDIR /app\nRUN x\nFROM b:1\nRUN y\nFROM first\nENV A=b\nCOPY a b\n",
  );
  const steps = ownSteps(dockerfile, history, [true, true, true, false, true], ["base", "workdir", "run", "copy"]);
  expect(steps.map(({ instruction, layer }) => [instruction.at.line, layer])).toEqual([
    [3, "run"],
    [8, "copy"],
  ]);
});

it.each([
  ["/usr/bin/x86_64-linux-gnu-gcc-12", "gcc"],
  ["/usr/lib/llvm-14/bin/clang", "clang"],
  ["/root/.rustup/toolchains/stable/bin/rustc", "rustc"],
  ["/usr/bin/gcc-ar", undefined],
  ["/usr/share/doc/gcc", undefined],
  ["/app/node_modules/x/bin/javac", undefined],
])("takes %s for the compiler %s", (path, compiler) => {
  expect(compilerAt(path)).toBe(compiler);
});

it.each([
  ["/root/.cache/pip/http-v2/a/b", "pip", true],
  ["/root/.cache/pip/selfcheck/a", undefined, true],
  ["/root/.cache/uv/archive-v0/a/six.py", "uv", true],
  ["/root/.cache/uv/sdists-v9/.gitignore", undefined, true],
  ["/home/node/.npm/_cacache/index-v5/a", "npm", true],
  ["/opt/conda/pkgs/a-1.conda", "conda", true],
  ["/var/lib/apt/lists/host_dists_Release", "apt", true],
  ["/var/lib/apt/lists/lock", undefined, true],
  ["/app/pkgs/built-at", undefined, false],
  ["/root/.cache/huggingface/model.bin", undefined, false],
  ["/var/log/build.log", undefined, false],
])("takes %s for the cache of %s (volatile: %s)", (path, manager, volatile) => {
  expect([packageCacheAt(path)?.manager, isVolatile(path)]).toEqual([manager, volatile]);
});
