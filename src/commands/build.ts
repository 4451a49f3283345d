import { Command } from "commander";
import type { Io } from "./io.js";

export const buildCommand = (_io: Io): Command => new Command("build");
