import { statSync } from "node:fs";
import { installedPath } from "../support/installation.js";

/** The environments that come with the tool. */
export const READY_MADE = ["echo", "wordle", "coding"] as const;

/** The folder that a target means: the one of that name if there is one, or else a ready-made environment's. */
export function resolveTarget(target: string): string {
  const isReadyMade = (READY_MADE as readonly string[]).includes(target);
  if (!isReadyMade || statSync(target, { throwIfNoEntry: false })?.isDirectory()) return target;
  return installedPath("dist", "envs", target);
}
