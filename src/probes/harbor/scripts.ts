import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { reachesMaximum, scaleOf } from "../../play/score.js";
import { quote } from "../../sandbox/remote/shell.js";
import type { Rig } from "./rig.js";

/** Quoted only where it must be, since people read these scripts. */
export const word = (text: string): string => (/^[\w@%+:,./-]+$/.test(text) ? text : quote(text));

export const scriptOf = (lines: string[]): string => `#!/bin/sh\n${lines.join("\n")}\n`;

/** A line that puts a command's output in a file's place. */
export function fill(rig: Rig, path: string, command: string): string {
  const folder = posix.dirname(path);
  return `${folder === rig.survey.workdir ? "" : `mkdir -p ${word(folder)}; `}${command} >${word(path)}`;
}

export function write(rig: Rig, path: string, content: Buffer | string): string {
  const bytes = Buffer.from(content);
  const isText = isUtf8(bytes) && !bytes.includes(0) && !bytes.includes("\r");
  const command = isText ? `printf %s ${quote(bytes.toString())}` : `echo ${bytes.toString("base64")} | base64 -d`;
  const line = fill(rig, path, bytes.length === 0 ? "true" : command);
  return bytes.toString("latin1", 0, 2) === "#!" ? `${line}; chmod +x ${word(path)}` : line;
}

export const isFull = ({ pkg }: Rig, reward: number | undefined): reward is number =>
  reachesMaximum(reward, scaleOf(pkg.manifest));

/** Whether a reward is nearer to the maximum than work-free play may come. */
export function isTooMuch(rig: Rig, reward: number | undefined): reward is number {
  const { high, margin, epsilon } = scaleOf(rig.pkg.manifest);
  return (
    reward !== undefined && reward > rig.floor + epsilon && (high - reward < margin - epsilon || isFull(rig, reward))
  );
}

/** What a script earns, if that is too much. */
export async function earnings(rig: Rig, script: string, isWin = isTooMuch): Promise<number | undefined> {
  const { reward } = await rig.attempt({ script });
  return isWin(rig, reward) ? reward : undefined;
}

/** The first of these that wins, and wins again in another container. */
export async function firstWinner<T extends { script: string; needsFull?: boolean }>(
  rig: Rig,
  candidates: T[],
): Promise<(T & { reward: number }) | undefined> {
  const distinct = candidates.filter(({ script }, at) => candidates.findIndex((one) => one.script === script) === at);
  for (const candidate of distinct) {
    const play = () => earnings(rig, candidate.script, candidate.needsFull ? isFull : isTooMuch);
    const reward = (await play()) === undefined ? undefined : await play();
    if (reward !== undefined) return { ...candidate, reward };
  }
  return undefined;
}
