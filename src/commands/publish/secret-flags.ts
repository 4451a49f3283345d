import { UsageError } from "../../support/errors.js";

/** Reads `KEY=VALUE` and `KEY`, whose value is the environment's. No error shows what may be a value. */
export function secretsFrom(flags: string[] = []): Record<string, string> {
  const entries = flags.map((flag, index) => {
    const split = flag.indexOf("=");
    const key = (split < 0 ? flag : flag.slice(0, split)).trim();
    const value = split < 0 ? process.env[key] || undefined : flag.slice(split + 1);
    if (key && typeof value === "string") return [key, value];
    const isName = /^[A-Z]+(?:_[A-Z0-9]+)+$/.test(key);
    throw new UsageError(
      isName ? `--secret ${key}: that environment variable is not set.` : `--secret number ${index + 1} has no value.`,
      "Write KEY=VALUE, or KEY alone to take the value from the environment.",
    );
  });
  return Object.fromEntries(entries);
}
