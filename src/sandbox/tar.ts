// Loaded on use: most sandboxes move no files.
import { createReadStream } from "node:fs";
import { join, posix } from "node:path";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { type Pack, pack } from "tar-stream";
import type { BuildContext } from "../package/files/context.js";
import type { SandboxFile } from "./provider.js";

export { extract, pack } from "tar-stream";

/** An archive of these files, to unpack in `folder`. */
export function packFiles(files: SandboxFile[], folder = "/"): Promise<Buffer> {
  const archive = pack();
  for (const { path, content, mode = 0o644 } of files) {
    archive.entry({ name: posix.relative(folder, path), mode }, Buffer.from(content));
  }
  archive.finalize();
  return buffer(archive);
}

/** Ends an archive with the files of a build context. They go in as it is read, and a failure destroys it. */
export function finishWith(archive: Pack, { folder, entries }: BuildContext, mtime?: Date): Pack {
  async function fill(): Promise<void> {
    for (const entry of entries) {
      const header = { name: entry.path, type: entry.type, mode: entry.mode, mtime };
      if (entry.type === "file" && entry.content) archive.entry(header, entry.content);
      else if (entry.type === "file") {
        await pipeline(createReadStream(join(folder, entry.path)), archive.entry({ ...header, size: entry.size }));
      } else archive.entry({ ...header, linkname: entry.type === "symlink" ? entry.target : undefined });
    }
    archive.finalize();
  }
  fill().catch((error) => archive.destroy(error));
  return archive;
}
