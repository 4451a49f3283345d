// Tokens that expire: those of a trusted publisher in CI, and those of a browser login.

import { OpenEnvError } from "../support/errors.js";
import { findHubToken, type HubToken, requireHubToken } from "../support/hub-access.js";
import { isObject } from "../support/json.js";
import type { WorkOptions } from "../support/progress.js";
import { retryingFetch } from "./transport.js";

const HF_TIMEOUT_MS = 60_000;

export interface Login {
  /** Its value is empty if the first one has yet to be fetched. */
  token: HubToken;
  /** Whose repositories it writes to, where the Hub cannot be asked. */
  owner?: string | undefined;
  /** What to do if the Hub does not accept it. */
  fix: string;
  /** Gets a token to take the place of one that is missing or refused. */
  renew?(): Promise<string | undefined>;
}

const PUBLISHER_FIX = "Check HF_OIDC_RESOURCE, and the Trusted Publishers in that repository's settings.";

async function answerOf(url: string, init: RequestInit, work: WorkOptions): Promise<Record<string, unknown>> {
  const response = await retryingFetch(work)(url, init);
  const answer = await response.json().catch(() => undefined);
  return isObject(answer) ? answer : {};
}

async function idToken(endpoint: string, work: WorkOptions): Promise<string> {
  const { HF_OIDC_ID_TOKEN, ACTIONS_ID_TOKEN_REQUEST_URL: issuer, ACTIONS_ID_TOKEN_REQUEST_TOKEN: key } = process.env;
  if (HF_OIDC_ID_TOKEN) return HF_OIDC_ID_TOKEN.trim();
  if (issuer && key) {
    const url = new URL(issuer);
    url.searchParams.set("audience", endpoint);
    const { value } = await answerOf(url.href, { headers: { authorization: `Bearer ${key}` } }, work);
    if (typeof value === "string") return value;
  }
  throw new OpenEnvError("HF_OIDC_RESOURCE is set, but this job has no OIDC token to exchange.", {
    fix: "In GitHub Actions, give the job `permissions: id-token: write`. Elsewhere, put the token in HF_OIDC_ID_TOKEN.",
  });
}

async function exchange(endpoint: string, resource: string, work: WorkOptions): Promise<string> {
  const body = JSON.stringify({
    grant_type: "urn:ietf:params:oauth:grant-type:token-exchange",
    subject_token_type: "urn:ietf:params:oauth:token-type:id_token",
    subject_token: await idToken(endpoint, work),
    resource,
  });
  const request = { method: "POST", headers: { "content-type": "application/json" }, body };
  const { access_token: token, error = "no reason" } = await answerOf(`${endpoint}/oauth/token`, request, work);
  if (typeof token === "string") return token;
  throw new OpenEnvError(`The Hub gave this job no token for ${resource} (${error}).`, { fix: PUBLISHER_FIX });
}

/** `hf` renews a saved login whenever it reads it, under a lock that its other processes respect. */
async function renewSavedLogin({ signal }: WorkOptions): Promise<string | undefined> {
  const { execa } = await import("execa");
  await execa("hf", ["auth", "token"], {
    stdio: "ignore",
    reject: false,
    timeout: HF_TIMEOUT_MS,
    cancelSignal: signal,
  });
  return findHubToken()?.value;
}

/** The login that the Hub's own tools would use, unless a token is given. Throws if there is none. */
export function findLogin(endpoint: string, given: string | undefined, work: WorkOptions): Login {
  const resource = process.env.HF_OIDC_RESOURCE?.trim();
  if (resource && !given) {
    return {
      token: { value: "", source: "HF_OIDC_RESOURCE" },
      owner: resource.split("/").at(-2) ?? resource,
      fix: PUBLISHER_FIX,
      renew: () => exchange(endpoint, resource, work),
    };
  }
  const token = given ? { value: given, source: "the token option" } : requireHubToken();
  const isBrowserLogin = token.isSaved && token.value.startsWith("hf_oauth_");
  return isBrowserLogin
    ? { token, fix: "The login has expired. Run `hf auth login` again.", renew: () => renewSavedLogin(work) }
    : { token, fix: `Make a new one at ${endpoint}/settings/tokens.` };
}
