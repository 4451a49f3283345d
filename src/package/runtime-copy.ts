import { readFileSync } from "node:fs";
import { installedPath } from "../support/installation.js";
import { kindOf, readBytes } from "./files/read.js";

/** A TypeScript scaffold keeps a copy of our runtime in these, so that it builds with nothing of ours on npm. */
const FILES = ["vendor/openenv.js", "vendor/openenv.d.ts"] as const;
/** Tells our copy from another file of that name. */
const HEADING = /^\W*The OpenEnv runtime, from /;

const withUnixLineEnds = (text: string): string => text.replaceAll("\r\n", "\n");

/** The copy as this installation writes it: each file's text, by its path in a package. */
export const runtimeCopy = (): Map<string, string> =>
  new Map(FILES.map((file) => [file, withUnixLineEnds(readFileSync(installedPath("dist", file), "utf8"))]));

/** The files to write to bring a package's copy up to date. Empty if it is current, or if the package has none. */
export function runtimeCopyUpdates(root: string): Map<string, string> {
  const held = (file: string): string =>
    kindOf(root, file) === "file" ? withUnixLineEnds(String(readBytes(root, file, 16 * 1024 * 1024))) : "";
  if (!FILES.some((file) => HEADING.test(held(file)))) return new Map();
  return new Map([...runtimeCopy()].filter(([file, text]) => held(file) !== text));
}
