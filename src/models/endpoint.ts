import { UsageError } from "../support/errors.js";

const EXAMPLE = "Write it as a full base URL, such as http://localhost:8000 or https://HOST/v1.";

/** Split by hand, since `URL` hides a written `:80` or `:443`, and with it a conflict. */
const PARTS = /^(https?):\/\/(\[[^\]]*\]|[^/:]*)(?::([^/]*))?(\/.*)?$/i;

const isPort = (port: number): boolean => Number.isInteger(port) && port >= 1 && port <= 65_535;

/**
 * The base of a model server's API. No port is implied, and `/v1` is added only where there is no path. Errors do not
 * repeat the address, since it may hold a password.
 */
export function apiBase(endpoint: string, port?: number, label = "--llm-endpoint"): string {
  const text = endpoint.trim();
  const refuse = (problem: string, fix = EXAMPLE): UsageError => new UsageError(`${label} ${problem}.`, fix);
  if (/^[^/]*\/\/[^/]*@/.test(text)) throw refuse("holds credentials", "Put the key in OPENAI_API_KEY.");
  if (/[?#]/.test(text)) throw refuse("has a query or a fragment");
  const [, scheme, host, written, path = ""] = PARTS.exec(text) ?? [];
  if (!host || /[\s\\]/.test(text) || !URL.canParse(`http://${host}`)) throw refuse("is not an http or https URL");
  if (written !== undefined && !(/^\d+$/.test(written) && isPort(Number(written)))) {
    throw refuse("has a port that is not a number from 1 to 65535");
  }
  if (port !== undefined && !isPort(port)) throw new UsageError("--llm-port is not a number from 1 to 65535.");
  if (written !== undefined && port !== undefined && Number(written) !== port) {
    throw refuse(`names port ${Number(written)}, which conflicts with --llm-port ${port}`, "Leave out --llm-port.");
  }
  const chosen = written ?? port;
  const { origin } = new URL(`${scheme}://${host}${chosen === undefined ? "" : `:${chosen}`}`);
  return origin + (path.replace(/\/+$/, "") || "/v1");
}
