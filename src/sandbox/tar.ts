// Loaded on use: most sandboxes move no files.
import { posix } from "node:path";
import { buffer } from "node:stream/consumers";
import { pack } from "tar-stream";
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
