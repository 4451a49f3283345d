import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { quote } from "../values.js";
import { HttpError } from "./http.js";
import type { Settings } from "./settings.js";

const LOOPBACK = /^(localhost|.+\.localhost|127(\.\d+){3}|\[?::1\]?)$/i;

/** A browser cannot set a socket's headers, so the page offers its token as a subprotocol, in hexadecimal. */
const TOKEN_PROTOCOL = /(?:^|[\s,])bearer\.([0-9a-f]+)/;

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

export const isSecret = (given: unknown, secret: string): boolean =>
  typeof given === "string" && timingSafeEqual(digest(given), digest(secret));

function isOwnOrigin(origin: string, { headers }: IncomingMessage, settings: Settings): boolean {
  if (!URL.canParse(origin)) return false;
  const { host, hostname } = new URL(origin);
  // Any site can point a name of its own at a loopback address, and so match the Host header.
  if (LOOPBACK.test(settings.host) && !LOOPBACK.test(hostname)) return false;
  const forwarded = String(headers["x-forwarded-host"] ?? "").split(",")[0];
  return [headers.host, forwarded].some((own) => own?.trim().toLowerCase() === host);
}

/** Keeps other sites' pages out. Programs send no origin, and pass. */
export function checkOrigin(request: IncomingMessage, settings: Settings): void {
  const { origin } = request.headers;
  const { allowedOrigins } = settings;
  if (origin === undefined || allowedOrigins.includes("*") || allowedOrigins.includes(origin)) return;
  if (isOwnOrigin(origin, request, settings)) return;
  throw new HttpError(403, `Pages at ${quote(origin)} may not call this server. Add it to OPENENV_ALLOWED_ORIGINS.`);
}

export function checkToken({ headers }: IncomingMessage, { token }: Settings): void {
  if (token === undefined) return;
  const inHeader = /^Bearer +(.+)$/i.exec(headers.authorization ?? "")?.[1];
  const inProtocol = TOKEN_PROTOCOL.exec(headers["sec-websocket-protocol"] ?? "")?.[1];
  if (isSecret(inHeader, token) || isSecret(inProtocol && Buffer.from(inProtocol, "hex").toString(), token)) return;
  const problem = (inHeader ?? inProtocol) ? "The token is wrong." : "This server needs a token.";
  throw new HttpError(401, `${problem} Send it as "Authorization: Bearer <token>".`, { "www-authenticate": "Bearer" });
}
