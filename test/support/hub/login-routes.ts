import { randomUUID } from "node:crypto";
import { Refusal } from "./store.js";

export const REFRESH_TOKEN = "a-refresh-token";
/** The OIDC token of a job that every repository trusts. */
export const idTokenFor = (audience) => `id-token-for-${audience}`;

function issue(hub, prefix, user) {
  const token = `${prefix}${randomUUID()}`;
  hub.users[token] = user;
  return { access_token: token, token_type: "bearer", expires_in: 3600 };
}

function grantToken({ hub, json, body }) {
  const request = json ?? Object.fromEntries(new URLSearchParams(body));
  if (request.grant_type === "refresh_token" && request.refresh_token === REFRESH_TOKEN) {
    return issue(hub, "hf_oauth_", hub.users.hf_author);
  }
  const [, type, id] = /^(space|dataset)s\/(.+)$/.exec(request.resource) ?? [];
  const isExchange =
    request.grant_type === "urn:ietf:params:oauth:grant-type:token-exchange" &&
    request.subject_token_type === "urn:ietf:params:oauth:token-type:id_token";
  if (!isExchange || request.subject_token !== idTokenFor(hub.url) || !hub.repo(id, type)) {
    throw new Refusal(400, "invalid_grant");
  }
  return issue(hub, "hf_jwt_", { name: "[OIDC]", role: "write", orgs: [], repo: id });
}

export const LOGIN_ROUTES = [["POST", /^\/oauth\/token$/, "none", grantToken]];
