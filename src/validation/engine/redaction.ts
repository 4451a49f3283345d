import type { Redactor } from "../../support/redact.js";
import { mapTexts, REDACTED, redactor } from "../../support/redact.js";

/** Starts the tokens that open a server's telemetry, so that one is recognised wherever a server repeats it. */
export const TELEMETRY_TOKEN_PREFIX = "openenv-validation-";

const TELEMETRY_TOKEN = new RegExp(`${TELEMETRY_TOKEN_PREFIX}[0-9a-f]+`, "g");
const SECRET_KEY =
  /(^|[_-])(token|secret|password|passwd|api[_-]?key|authorization|credentials?|capability|private[_-]?key)$/i;
/** A setting such as `DEBUG=true` is no secret, and its value stands in every report by chance. */
const PLAIN_SETTING = /^(true|false|-?\d{1,6}(\.\d+)?)$/i;

/** For all that a run reports. `known` are the values that it was handed. */
export function reportRedactor(known: readonly (string | undefined)[] = []): Redactor {
  const redact = redactor(known.filter((value) => !PLAIN_SETTING.test(value ?? "")));
  return (value) => mapTexts(value, (text) => redact(text.replace(TELEMETRY_TOKEN, REDACTED)));
}

/** Also hides text under a key such as `password`, as the reference does in its artifacts. */
export const withoutSecretKeys: Redactor = (value) =>
  mapTexts(value, (text, key = "") => (SECRET_KEY.test(key) ? REDACTED : text));
