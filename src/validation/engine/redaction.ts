import { redactSecrets } from "../../support/secrets.js";

/** Marks the tokens that open a server's telemetry, so that one is recognised wherever a server repeats it. */
export const TELEMETRY_TOKEN_PREFIX = "openenv-validation-";

const REDACTED = "[REDACTED]";
const TELEMETRY_TOKEN = new RegExp(`${TELEMETRY_TOKEN_PREFIX}[0-9a-f]+`, "g");
const SECRET_KEY =
  /(^|[_-])(token|secret|password|passwd|api[_-]?key|authorization|credentials?|capability|private[_-]?key)$/i;

const redactText = (text: string): string => redactSecrets(text.replace(TELEMETRY_TOKEN, REDACTED));

/** A copy with every token replaced. With `byKey`, text under a key such as `password` goes too. */
export function redact<T>(value: T, byKey = false): T {
  if (typeof value === "string") return redactText(value) as T;
  if (Array.isArray(value)) return value.map((item) => redact(item, byKey)) as T;
  if (typeof value !== "object" || value === null || ("toJSON" in value && typeof value.toJSON === "function"))
    return value;
  const entries = Object.entries(value).map(([key, child]) => [
    redactText(key),
    byKey && typeof child === "string" && SECRET_KEY.test(key) ? REDACTED : redact(child, byKey),
  ]);
  return Object.fromEntries(entries);
}
