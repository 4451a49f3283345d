import { type Located, spaceInPath } from "../../play/wire/address.js";
import { answered, type Endpoint, type NoReply, type Reply } from "../../play/wire/endpoint.js";
import { spaceAppUrl } from "../../runtime/space-address.js";
import type { Finding } from "../../support/finding.js";
import { isObject } from "../../support/json.js";
import { quote, type Survey } from "./criteria.js";

const CHECK_ADDRESS = "Check the address and the port; `openenv serve` starts a package's server.";

function addressFix({ pathname, origin }: URL): string {
  const spaceId = spaceInPath(pathname);
  const appUrl = spaceId && spaceAppUrl(spaceId);
  if (appUrl) return `That looks like a Space's page. Its app is at ${appUrl}.`;
  return pathname === "/" ? CHECK_ADDRESS : `Give the server's own address, with no page after it: ${origin}`;
}

const isLocked = (reply: Reply | NoReply): reply is Reply => answered(reply) && [401, 403].includes(reply.status);

function lockedOut({ url, authorization }: Endpoint, reply: Reply): Finding {
  const wasRedirected = reply.url !== `${url}/schema`;
  const checkToken = wasRedirected
    ? `A token does not follow a redirect. Give the address that this one led to: ${new URL(reply.url).origin}`
    : "Check that the token may read this server.";
  return {
    message: `${url} refuses ${authorization ? "the token" : "requests without a token"}: GET /schema answered ${reply.status}.`,
    detail: quote(reply),
    fix: authorization ? checkToken : "Put a token in an environment variable, and name that with `--token-env NAME`.",
  };
}

/** The one thing to say where the address leads to no environment at all; undefined where it leads to one. */
export function diagnose({ endpoint, space }: Located, { judged, replies }: Survey): Finding | undefined {
  const { health, schema, metadata, mcp } = replies;
  // A guarded server may leave its health open to all.
  if (isLocked(schema) && isLocked(metadata) && !space?.unknown) return lockedOut(endpoint, schema);
  const speaksJson = [health, schema, metadata, mcp].some(
    (reply) => answered(reply) && reply.status === 200 && isObject(reply.json),
  );
  const listsReset = judged.some(({ criterion }) => criterion.actual?.["/reset"] === true);
  if (speaksJson || listsReset) return undefined;

  const { url } = endpoint;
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
