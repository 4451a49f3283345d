import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";
import { cacheFolder } from "../support/cache-folder.js";

const KEEP_MS = 30 * 24 * 60 * 60 * 1000;

/** The cache only ever saves time, so no fault of it stops a command. */
function attempt<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/**
 * A folder for this installation, Node and subcommand. Bytecode is code, so the folder must be the user's own, and its
 * name holds what a package cannot know: a file that one plants in the cache is never run.
 */
const folder = attempt(() => {
  const { ino, ctimeMs } = statSync(__filename);
  const subcommand = /^[a-z]{1,12}$/.exec(process.argv[2] ?? "")?.[0] ?? "help";
  const path = join(cacheFolder(), "bytecode", `${ino}-${ctimeMs}-${process.version}-${process.arch}-${subcommand}`);
  const owner = statSync(path, { throwIfNoEntry: false })?.uid;
  return owner === undefined || owner === (process.geteuid?.() ?? owner) ? path : undefined;
});

/** V8 checks its bytecode's version and length, but crashes on damaged contents. */
function withChecksum(bytecode: Buffer): Buffer {
  const checksum = Buffer.alloc(4);
  checksum.writeUInt32LE(crc32(bytecode));
  return Buffer.concat([bytecode, checksum]);
}

function ifIntact(kept: Buffer): Buffer | undefined {
  const bytecode = kept.subarray(0, -4);
  return crc32(bytecode) === kept.readUInt32LE(bytecode.length) ? bytecode : undefined;
}

const unsaved = new Map<string, Script>();

function save(): void {
  if (folder === undefined) return;
  const parent = dirname(folder);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const draft = join(folder, `draft-${process.pid}`);
  try {
    for (const [file, script] of unsaved) {
      writeFileSync(draft, withChecksum(script.createCachedData()));
      renameSync(draft, file);
    }
  } finally {
    rmSync(draft, { force: true });
  }
  for (const name of readdirSync(parent).filter((entry) => /^\d+-[\d.]+-v\d/.test(entry))) {
    if (Date.now() - statSync(join(parent, name)).mtimeMs > KEEP_MS) rmSync(join(parent, name), { recursive: true });
  }
}

/** Compiles a file, with its kept bytecode if V8 accepts it. Otherwise the bytecode is kept for the next run. */
export function compile(filename: string, source: string): Script {
  if (folder === undefined) return new Script(source, { filename });
  const file = join(folder, basename(filename, ".js"));
  const cachedData = attempt(() => ifIntact(readFileSync(file)));
  const script = new Script(source, { filename, ...(cachedData && { cachedData }) });
  if (script.cachedDataRejected !== false) {
    // Only at the exit does it hold every function that the command ran.
    if (unsaved.size === 0) process.once("exit", () => attempt(save));
    unsaved.set(file, script);
  }
  return script;
}
