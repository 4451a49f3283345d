import { spaceAppUrl } from "../../runtime/space-address.js";
import type { Finding } from "../../support/finding.js";
import { isObject } from "../../support/json.js";
import { type Located, spaceInPath } from "./address.js";
import { quote, type Survey } from "./criteria.js";
import { answered } from "./http.js";

const CHECK_ADDRESS = "Check the address and the port; `openenv serve` starts a package's server.";

function addressFix({ pathname, origin }: URL): string {
  const spaceId = spaceInPath(pathname);
  const appUrl = spaceId && spaceAppUrl(spaceId);
  if (appUrl) return `That looks like a Space's page. Its app is at ${appUrl}.`;
  return pathname === "/" ? CHECK_ADDRESS : `Give the server's own address, with no page after it: ${origin}`;
}

/** The one thing to say where the address leads to no environment at all; undefined where it leads to one. */
export function diagnose({ endpoint, space }: Located, { judged, replies }: Survey): Finding | undefined {
  const { health, openapi: _, ...others } = replies;
  const speaksJson = [health, ...Object.values(others)].some(
    (reply) => answered(reply) && reply.status === 200 && isObject(reply.json),
  );
  const listsReset = judged.some(({ criterion }) => criterion.actual?.["/reset"] === true);
  if (speaksJson || listsReset) return undefined;

  const { url, authorization } = endpoint;
  if (space?.stage && space.stage !== "RUNNING") {
    const isComing = /BUILDING|STARTING|SLEEPING/.test(space.stage);
    return {
      message: `The Space is not running: its stage is ${space.stage}.`,
      fix: isComing ? "Try again in a minute or two." : "Read its log on its page, and restart it.",
    };
  }
  if (!answered(health)) {
    if (Object.values(replies).some(answered)) return undefined;
    const fix = health.timedOut ? "Check that the server is up, or raise --timeout." : CHECK_ADDRESS;
    return { message: `Nothing answers at ${url}: ${health.failure}.`, fix };
  }
  const seen = `GET /health answered ${health.status}`;
  if (space?.unknown) {
    return {
      message: `The Hub shows no Space at ${url}, and ${seen}.`,
      fix: "Check the address. If the Space is private, set HF_TOKEN to a token that can read it.",
    };
  }
  if (health.status === 401 || health.status === 403) {
    const moved =
      !health.url.startsWith(`${url}/`) && `A token does not follow a redirect, and this one led to ${health.url}.`;
    return {
      message: `${url} refuses ${authorization ? "the token" : "requests without a token"}: ${seen}.`,
      detail: quote(health),
      fix: authorization
        ? moved || "Check that the token may read this server."
        : "Put a token in an environment variable, and name that with `--token-env NAME`.",
    };
  }
  if (health.status >= 502 && health.status <= 504) {
    return {
      message: `A proxy answers at ${url}, but the server behind it does not: ${seen}.`,
      detail: quote(health),
      fix: "Wait until the server has started, or read its log.",
    };
  }
  return {
    message: `${url} is not an environment server: ${seen}${health.json === undefined ? " without JSON" : ""}, and no other route of the protocol is served.`,
    detail: quote(health),
    fix: addressFix(new URL(url)),
  };
}
