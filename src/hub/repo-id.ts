import { UsageError } from "../support/errors.js";

const MAX_NAME_LENGTH = 96;

const isValidPart = (part: string): boolean =>
  part.length <= MAX_NAME_LENGTH && /^\w(?:[\w.-]*\w)?$/.test(part) && !/--|\.\.|\.git$/.test(part);

/** Returns `name` or `owner/name` if the Hub would take it. `label` names the argument, for the error. */
export function checkRepoId(id: string, label: string): string {
  const parts = id.split("/");
  if (parts.length <= 2 && parts.every(isValidPart)) return id;
  throw new UsageError(
    `${label} ${JSON.stringify(id)} is not a repository id.`,
    parts.length > 2
      ? "Write it as OWNER/NAME, with one slash."
      : `Write it as OWNER/NAME, each of up to ${MAX_NAME_LENGTH} letters, digits, "_", "-" and ".", with no "-" or "." doubled or at an end.`,
  );
}
