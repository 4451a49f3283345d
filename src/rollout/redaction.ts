import { OpenEnvError } from "../support/errors.js";
import { withPlaceAndLog } from "../support/fault-text.js";
import type { Redactor } from "../support/redact.js";
import { secretValues, valueRedactor } from "../support/redact.js";

/** Shorter values, such as the `EMPTY` that local servers take for a key, turn up in episodes by chance. */
const MIN_SECRET_LENGTH = 12;
const OUR_SECRETS = [
  "OPENAI_API_KEY",
  "ANTHROPIC_API_KEY",
  "ANTHROPIC_AUTH_TOKEN",
  "API_KEY",
  "HF_TOKEN",
  "HUGGING_FACE_HUB_TOKEN",
  "OPENENV_AUTH_TOKEN",
  "NOVITA_API_KEY",
];

export const isOurSecret = (variable: string): boolean => OUR_SECRETS.includes(variable);

/** Takes out the keys that this process holds, and those that it hands to the environment. */
export function redactorFor(handedOn: Record<string, string> = {}): Redactor {
  return valueRedactor([...OUR_SECRETS.map((name) => process.env[name]), ...secretValues(handedOn)], MIN_SECRET_LENGTH);
}

/** An error as it may be shown. A server's refusal or its log may quote what it was handed. */
export function redactedFailure(error: unknown, redact: Redactor): unknown {
  const failure = withPlaceAndLog(error);
  if (failure instanceof OpenEnvError) failure.message = redact(failure.message);
  return failure;
}
