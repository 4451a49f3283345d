import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { taskFoldersIn } from "../../src/harbor/environment/task-folder.js";
import { folderWith } from "../support/folders.js";

it.skipIf(process.platform === "win32")("finds the tasks beside an entry that cannot be read", () => {
  const folder = folderWith({ "a/task.toml": "", "notes.txt": "" });
  symlinkSync("loop", join(folder, "loop"));
  expect(taskFoldersIn(folder)).toEqual([join(folder, "a")]);
  expect(taskFoldersIn(join(folder, "notes.txt", "below"))).toEqual([]);
});
