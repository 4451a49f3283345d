import { Command } from "commander";
import type { Io } from "./io.js";

export const forkCommand = (_io: Io): Command => new Command("fork");
