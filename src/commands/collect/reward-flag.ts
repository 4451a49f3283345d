import { InvalidArgumentError, Option } from "commander";

function anyNumber(text: string): number {
  if (text.trim() && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError("Give a number.");
}

export const passRewardFlag = (byDefault: string): Option =>
  new Option("--pass-reward <r>", `least reward that passes (default: ${byDefault})`).argParser(anyNumber);
