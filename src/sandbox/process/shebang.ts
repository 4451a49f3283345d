import { closeSync, openSync, readSync } from "node:fs";
import { isAbsolute, posix } from "node:path";
import { findProgram, isProgram } from "./local-programs.js";

function firstLine(file: string): string {
  const start = Buffer.alloc(512);
  try {
    const descriptor = openSync(file, "r");
    try {
      return start.toString("utf8", 0, readSync(descriptor, start)).split(/\r?\n/)[0] ?? "";
    } finally {
      closeSync(descriptor);
    }
  } catch {
    return "";
  }
}

/**
 * Spells out the interpreter of a script. Windows does not read `#!` lines, and a path that suits the image, such as
 * /usr/local/bin/python, is often elsewhere on this machine. One that exists is kept: it may be a virtual environment's.
 */
export function withInterpreter([file = "", ...args]: string[], path: string): string[] {
  const words = isAbsolute(file) ? /^\uFEFF?#!\s*(.+)/.exec(firstLine(file))?.[1]?.trim().split(/\s+/) : undefined;
  if (!words) return [file, ...args];
  const viaEnv = posix.basename(words[0] ?? "") === "env";
  const [interpreter = "", ...options] = viaEnv ? words.slice(words[1] === "-S" ? 2 : 1) : words;
  const found =
    isAbsolute(interpreter) && isProgram(interpreter) ? interpreter : findProgram(posix.basename(interpreter), path);
  return [found ?? interpreter, ...options, file, ...args];
}
