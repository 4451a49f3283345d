import { messageOf, OpenEnvError } from "../../support/errors.js";
import { ProviderUnavailable, RetryableError, UnsupportedSpec } from "../../support/faults.js";
import { loadSdk } from "../remote/optional-sdk.js";

export type Sdk = Omit<typeof import("novita-sandbox"), "default">;

/** The SDK reads its own settings, such as `NOVITA_DOMAIN`, from the environment. */
export async function loadNovita(): Promise<Sdk> {
  const sdk = await loadSdk("novita", "novita-sandbox", () => import("novita-sandbox"));
  const { apiKey, debug, isLegacyDomain, domain } = new sdk.ConnectionConfig();
  if (!apiKey) {
    throw new ProviderUnavailable("NOVITA_API_KEY is not set.", {
      fix: "Set it to an API key of your Novita account.",
    });
  }
  // An HTTP client would refuse the header, and quote it.
  if (/[^!-~]/.test(apiKey.trim())) {
    throw new ProviderUnavailable("NOVITA_API_KEY holds a space or a stray character.", { fix: "Copy the key again." });
  }
  if (debug) throw new ProviderUnavailable("With NOVITA_DEBUG, the SDK makes no sandbox.", { fix: "Unset it." });
  if (isLegacyDomain) {
    throw new ProviderUnavailable(`Novita cannot build images at ${domain}.`, { fix: "Unset NOVITA_DOMAIN." });
  }
  return sdk;
}

/** The SDK keeps a reply's status only at the start of its message. */
export const statusOf = (error: unknown): number | undefined =>
  Number(/^(\d{3}): /.exec(messageOf(error))?.[1]) || undefined;

/** Whether a request may have reached the service without an answer reaching us. */
export const wentUnanswered = (error: unknown): boolean =>
  error instanceof Error && (error.message === "fetch failed" || /^(Timeout|Abort)Error$/.test(error.name));

export function wordSdkError(sdk: Sdk, error: unknown): OpenEnvError {
  if (error instanceof OpenEnvError) return error;
  const [message, status = 0] = [messageOf(error), statusOf(error)];
  if (error instanceof sdk.AuthenticationError) {
    return new ProviderUnavailable("Novita does not accept the key in NOVITA_API_KEY.", {
      fix: "Copy the key again, and check NOVITA_DOMAIN if it is set.",
    });
  }
  if (error instanceof sdk.RateLimitError) {
    return new RetryableError(`Novita is limiting this account: ${message.replace(/^.*? - /, "")}`, {
      fix: "Start fewer sandboxes at once, or run `openenv sandbox prune`.",
    });
  }
  if (wentUnanswered(error)) {
    return new RetryableError(`Novita does not answer: ${messageOf((error as Error).cause ?? error)}`, {
      fix: "Check the connection, and NOVITA_DOMAIN if it is set.",
    });
  }
  if (status >= 500) return new RetryableError(`Novita failed: ${message}`, { fix: "Try again." });
  if (status === 402 || status === 403) {
    return new ProviderUnavailable(`Novita refuses this account: ${message}`, { fix: "Check its balance and limits." });
  }
  return new (status === 400 ? UnsupportedSpec : OpenEnvError)(`Novita refuses the request: ${message}`);
}
