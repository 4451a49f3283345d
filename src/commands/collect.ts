import { Command } from "commander";
import type { Io } from "./io.js";

export const collectCommand = (_io: Io): Command => new Command("collect");
