import { Command } from "commander";
import type { Io } from "./io.js";

export const sandboxCommand = (_io: Io): Command => new Command("sandbox");
