import { Command } from "commander";
import type { Io } from "./io.js";

export const initCommand = (_io: Io): Command => new Command("init");
