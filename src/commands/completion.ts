import { Command } from "commander";
import type { Io } from "./io.js";

export const completionCommand = (_io: Io): Command => new Command("completion");
