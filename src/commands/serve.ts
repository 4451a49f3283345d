import { Command } from "commander";
import type { Io } from "./io.js";

export const serveCommand = (_io: Io): Command => new Command("serve");
