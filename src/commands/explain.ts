import { Command } from "commander";
import type { Io } from "./io.js";

export const explainCommand = (_io: Io): Command => new Command("explain");
