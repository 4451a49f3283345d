import { readdirSync } from "node:fs";
import { posix } from "node:path";
import { kindOf, resolveInside, UnreadableFile } from "../../package/files/read.js";
import type { CheckContext } from "../check.js";

const MAX_CANARIES = 64;

/** The declared folder's canaries, by name. Throws `UnreadableFile` if it has none, or too many. */
export function canaryFiles({ package: { root, placeOf }, manifest }: CheckContext, extension: string): string[] {
  const folder = manifest.capabilities.canaries ?? "";
  const refuse = (message: string, fix: string): UnreadableFile =>
    new UnreadableFile({ at: placeOf("capabilities.canaries"), message, fix });
  const path = kindOf(root, folder) === "folder" ? resolveInside(root, folder) : undefined;
  const fix = `Put wrong solutions there as *${extension} files, or remove \`canaries\`.`;
  if (!path) throw refuse(`the canaries' folder ${folder} is not a folder of the package`, fix);
  const names = readdirSync(path).filter((name) => name.toLowerCase().endsWith(extension) && !name.startsWith("."));
  if (names.length === 0) throw refuse(`the canaries' folder ${folder} holds no *${extension} file`, fix);
  if (names.length > MAX_CANARIES) {
    throw refuse(`${folder} holds ${names.length} canaries, over the limit of ${MAX_CANARIES}`, "Keep the best ones.");
  }
  return names.sort().map((name) => posix.join(folder, name));
}
