import { Command } from "commander";
import type { Io } from "./io.js";

export const pushCommand = (_io: Io): Command => new Command("push");
