import type { Blueprint } from "../blueprint.js";
import { EnvironmentError } from "../errors.js";
import { DEFAULT_STEP_TIMEOUT_MS, type SessionSettings } from "../session.js";
import { LONGEST_TIMER_MS, quote } from "../values.js";
import type { ServeOptions } from "./options.js";

export interface Settings extends SessionSettings {
  readonly port: number;
  readonly host: string;
  readonly mode: "simulation" | "production";
  readonly maxSessions: number;
  readonly idleTimeoutMs: number | undefined;
  readonly pingIntervalMs: number;
  readonly maxMessageBytes: number;
  readonly shutdownGraceMs: number;
  readonly workers: number;
  readonly token: string | undefined;
  readonly validationToken: string | undefined;
  readonly allowedOrigins: readonly string[];
  readonly page: boolean;
  readonly log: (line: string) => void;
}

/** `openenv serve` prints the address itself, and names its port in this variable. A server there says nothing. */
export const ANNOUNCED_PORT = "OPENENV_ANNOUNCED_PORT";

const variable = (name: string): string | undefined => process.env[name]?.trim() || undefined;
const listIn = (name: string): string[] => variable(name)?.split(/[\s,]+/) ?? [];

const badSetting = (name: string, expected: string, value: unknown): EnvironmentError =>
  new EnvironmentError("INVALID_SETTING", `${name} must be ${expected}, not ${quote(value)}.`);

type NumericOption = {
  [Key in keyof ServeOptions]-?: number extends ServeOptions[Key] ? Key : never;
}[keyof ServeOptions];

function numberReader(options: ServeOptions) {
  return (key: NumericOption, name: string, min: number, max = LONGEST_TIMER_MS): number | undefined => {
    const given = options[key] ?? variable(name);
    if (given === undefined) return undefined;
    const inSeconds = typeof given === "string" && name.endsWith("_S");
    const value = inSeconds ? Math.ceil(Number(given) * 1000) : Number(given);
    if (Number.isInteger(value) && value >= min && value <= max) return value;
    const range = max === LONGEST_TIMER_MS ? `from ${min}` : `from ${min} to ${max}`;
    const expected = inSeconds ? "a number of seconds" : `a whole number ${range}`;
    throw badSetting(options[key] === undefined ? name : key, expected, given);
  };
}

function modeOf(options: ServeOptions): Settings["mode"] {
  const mode = options.mode ?? variable("OPENENV_MODE")?.toLowerCase() ?? "simulation";
  if (mode === "simulation" || mode === "production") return mode;
  throw badSetting(options.mode ? "mode" : "OPENENV_MODE", '"simulation" or "production"', mode);
}

function originsOf(options: ServeOptions): string[] {
  const named = (options.allowedOrigins ?? listIn("OPENENV_ALLOWED_ORIGINS")).map((origin) => {
    if (origin === "*") return origin;
    if (/^https?:\/\//i.test(origin) && URL.canParse(origin)) return new URL(origin).origin;
    throw badSetting("An allowed origin", 'an address such as "https://example.org", or "*"', origin);
  });
  return [...named, ...listIn("SPACE_HOST").map((host) => `https://${host.toLowerCase()}`)];
}

function validationTokenOf(): string | undefined {
  const token = variable("OPENENV_VALIDATION_TOKEN");
  if (token === undefined || (token.length >= 32 && token.length <= 256)) return token;
  throw new EnvironmentError("INVALID_SETTING", "OPENENV_VALIDATION_TOKEN must have from 32 to 256 characters.");
}

function describeFault(error: unknown): string {
  if (error instanceof EnvironmentError) return error.message;
  if (!(error instanceof Error)) return String(error);
  const trace = error.stack ?? error.message;
  return error.cause === undefined ? trace : `${trace}\nCaused by: ${String(error.cause)}`;
}

/** An option wins over its environment variable, and that over the definition. */
export function resolveSettings({ name, definition }: Blueprint, options: ServeOptions): Settings {
  const number = numberReader(options);
  const log = options.log ?? ((line) => console.error(line));
  const mode = modeOf(options);
  return {
    port: number("port", "PORT", 0, 65_535) ?? 8000,
    host: options.host ?? variable("HOST") ?? "127.0.0.1",
    mode,
    maxSessions: number("maxSessions", "MAX_CONCURRENT_ENVS", 1) ?? definition.maxSessions ?? 10_000,
    stepTimeoutMs:
      number("stepTimeoutMs", "OPENENV_STEP_TIMEOUT_S", 0) ?? definition.stepTimeoutMs ?? DEFAULT_STEP_TIMEOUT_MS,
    idleTimeoutMs: number("idleTimeoutMs", "OPENENV_IDLE_TIMEOUT_S", 0),
    pingIntervalMs: number("pingIntervalMs", "OPENENV_PING_INTERVAL_S", 0) ?? 20_000,
    maxMessageBytes: number("maxMessageBytes", "OPENENV_MAX_MESSAGE_BYTES", 1) ?? 16 * 2 ** 20,
    shutdownGraceMs: number("shutdownGraceMs", "OPENENV_SHUTDOWN_GRACE_S", 0) ?? 4000,
    workers: number("workers", "OPENENV_WORKERS", 1, 256) ?? 1,
    token: options.token || variable("OPENENV_AUTH_TOKEN"),
    validationToken: mode === "simulation" ? validationTokenOf() : undefined,
    allowedOrigins: originsOf(options),
    page: options.page ?? !/^(false|0|no|off)$/i.test(variable("ENABLE_WEB_INTERFACE") ?? ""),
    log,
    report: (during, error) => log(`${name}: ${during} failed: ${describeFault(error)}`),
  };
}
