import { posix } from "node:path";
import type { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { Container } from "dockerode";
import { OpenEnvError } from "../../support/errors.js";
import { formatBytes } from "../../support/text.js";
import type { SandboxFile } from "../provider.js";
import { reasonOf, statusOf } from "./engine.js";

const MAX_LINKS = 8;

/** Writes files below `folder`, which must exist. The engine does it, so the image needs no program. */
export async function putFiles(container: Container, files: SandboxFile[], folder = "/"): Promise<void> {
  const { packFiles } = await import("../tar.js");
  await container.putArchive(await packFiles(files, folder), { path: folder });
}

function absent(error: unknown): undefined {
  if (statusOf(error) !== 404 && !/not a directory/.test(reasonOf(error))) throw error;
}

export async function hasPath(container: Container, path: string): Promise<boolean> {
  const reply = (await container.infoArchive({ path }).catch(absent)) as Readable | undefined;
  return reply?.resume() !== undefined;
}

/** A regular file's bytes. Links are followed within the container. */
export async function getFile(
  container: Container,
  path: string,
  maxBytes: number,
  links = 0,
): Promise<Buffer | undefined> {
  const entries = (await import("../tar.js")).extract();
  const archive = (await container.getArchive({ path }).catch(absent)) as Readable | undefined;
  if (!archive) return undefined;
  try {
    archive.on("error", (error) => entries.destroy(error)).pipe(entries);
    for await (const entry of entries) {
      const { type, size = 0, linkname } = entry.header;
      if (type === "symlink" && linkname && links < MAX_LINKS) {
        return await getFile(container, posix.resolve(posix.dirname(path), linkname), maxBytes, links + 1);
      }
      if (type !== "file") return undefined;
      if (size <= maxBytes) return await buffer(entry);
      throw new OpenEnvError(`${path} is ${formatBytes(size)}, over the limit of ${formatBytes(maxBytes)}.`);
    }
    return undefined;
  } finally {
    archive.destroy();
  }
}
