import { Command } from "commander";
import type { Io } from "./io.js";

export const validateCommand = (_io: Io): Command => new Command("validate");
