import { EnvironmentError } from "../errors.js";
import type { Address } from "./address.js";

const MESSAGE_TOO_BIG = 1009;
const SERVICE_RESTART = 1012;

const cannotConnect = ({ base }: Address, reason: string, cause?: unknown): EnvironmentError =>
  new EnvironmentError("CONNECTION_FAILED", `Cannot connect to ${base}: ${reason}`, {}, { cause });

export const connectTimedOut = (address: Address, limitMs: number): EnvironmentError =>
  cannotConnect(address, `no answer in ${limitMs / 1000} s. Check the address, or raise connectTimeoutMs.`);

export const unreachable = (address: Address, reason: string, cause?: unknown): EnvironmentError =>
  cannotConnect(address, `${reason}. Is the server running there?`, cause);

/** Explains an HTTP answer to the request for a socket. `healthy` is whether `/health` answers as a server's does. */
export function upgradeRefused(address: Address, status: number, healthy: boolean): EnvironmentError {
  const answer = `it answered ${status} to the request for a socket.`;
  const explain = (advice: string): EnvironmentError => cannotConnect(address, `${answer} ${advice}`);
  if (status === 401) return explain("Pass the right token in the token option.");
  if (healthy) {
    return explain(
      "The server is up, but has no /ws or does not allow it. Plain HTTP keeps no state, so episodes need one.",
    );
  }
  if (status === 403) return explain("It does not allow this caller; it may need the token option.");
  if (address.base.endsWith(".hf.space")) {
    return explain("The Space may be asleep, building or misspelt; a private one needs the token option.");
  }
  return explain("This does not look like an OpenEnv server; check the address.");
}

export const connectionLost = (reason: string): EnvironmentError =>
  new EnvironmentError("CONNECTION_LOST", `${reason} The episode is lost: connect again and reset.`);

export function closedByServer(code: number): EnvironmentError {
  if (code === MESSAGE_TOO_BIG) return connectionLost("A message was over the server's size limit.");
  return connectionLost(code === SERVICE_RESTART ? "The server shut down." : `The connection closed (code ${code}).`);
}

export const closedByCaller = (): EnvironmentError => new EnvironmentError("CONNECTION_LOST", "The client is closed.");

export const replyTimedOut = (limitMs: number): EnvironmentError =>
  new EnvironmentError(
    "TIMEOUT",
    `No reply in ${limitMs / 1000} s (timeoutMs), so the connection is closed. The episode is lost: connect again and reset.`,
  );
