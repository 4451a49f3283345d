import { fileURLToPath } from "node:url";
import { execa } from "execa";

export const REPOSITORY = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = fileURLToPath(new URL("../../bin/openenv.js", import.meta.url));

/** Runs the built command. Await it for `exitCode`, `stdout` and `stderr`, or keep it to send a signal. */
export function openenv(args, options = {}) {
  return execa(process.execPath, [CLI, ...args], { reject: false, ...options, env: { NO_COLOR: "1", ...options.env } });
}
