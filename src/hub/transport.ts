import { codeOf, messageOf, OpenEnvError } from "../support/errors.js";
import { RetryableError } from "../support/faults.js";
import type { WorkOptions } from "../support/progress.js";
import { retry } from "../support/retry.js";
import { fetchViaProxy, isProxied } from "./proxy.js";

const MAX_ATTEMPTS = 6;
/** A host that is not there at all is rarely there a moment later. */
const MAX_ATTEMPTS_UNREACHED = 3;
/** The Hub counts requests in windows of five minutes. */
const MAX_WAIT_MS = 310_000;
const JITTER_MS = 20;
const SILENCE_MS = 120_000;
const UNREACHED = new Set(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "ENETUNREACH", "UND_ERR_CONNECT_TIMEOUT"]);

/** A request failed in a way that may pass, and can be sent again. */
class Repeatable extends RetryableError {}

class Unreached extends Repeatable {}

/** A request that must not be repeated failed in a way that leaves open whether it was carried out. */
export class OutcomeUnknown extends RetryableError {
  constructor(message: string, retryAfterMs?: number) {
    super(message, { fix: "Run the command again: it sends only what is still missing.", retryAfterMs });
  }
}

/** The Hub client passes this along with a file's bytes. */
interface UploadHint {
  progressHint?: { path?: string; part?: number };
}

export interface TransportOptions extends WorkOptions {
  /** Requests that would do their work twice if sent twice. They throw `OutcomeUnknown` where others are retried. */
  isUnrepeatable?: (url: string) => boolean;
  /** How much of one part of a file has gone. It starts again from 0 on a retry. */
  onUpload?: (part: string, bytes: number) => void;
}

/** How long the Hub asks us to wait, in milliseconds. */
function askedWait({ status, headers }: Response): number | undefined {
  const window = status === 429 ? /\bt=(\d+)/.exec(headers.get("ratelimit") ?? "")?.[1] : undefined;
  const asked = window ?? headers.get("retry-after");
  if (!asked) return undefined;
  const wait = /^\d+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}

/** Repeats `work` while it throws this `kind` of error, after the pause that the Hub asks for or a growing one. */
export function withRetries<T>(
  kind: typeof Repeatable | typeof OutcomeUnknown,
  work: () => Promise<T>,
  { signal, onProgress }: WorkOptions,
): Promise<T> {
  return retry(work, {
    shouldRetry(error, failures) {
      const attempts = error instanceof Unreached ? MAX_ATTEMPTS_UNREACHED : MAX_ATTEMPTS;
      if (!(error instanceof kind) || failures >= attempts) return false;
      const pauseMs = error.retryAfterMs ?? 250 * failures ** 2;
      return pauseMs <= MAX_WAIT_MS && pauseMs;
    },
    firstPauseMs: JITTER_MS,
    longestPauseMs: JITTER_MS,
    onPause(pauseMs, error) {
      const text = `${messageOf(error)} Trying again in ${Math.round(pauseMs / 1000)} s.`;
      if (pauseMs >= 1000) onProgress?.({ kind: "note", text });
    },
    signal,
  });
}

/** One attempt, with its answer read in full, so that a cut answer counts as none. */
async function send(url: string, init: RequestInit & UploadHint, options: TransportOptions): Promise<Response> {
  const silence = new AbortController();
  const timer = setTimeout(() => silence.abort(new Error(`silent for ${SILENCE_MS / 1000} s`)), SILENCE_MS);
  const signals = [silence.signal, options.signal, init.signal].filter((signal) => signal instanceof AbortSignal);
  const request: RequestInit = { ...init, signal: AbortSignal.any(signals) };
  // Only progress tells a long upload from a stalled one.
  const isLong = typeof init.body === "string" && init.body.length > 1024 * 1024;
  const body = isLong ? new Blob(String(init.body).match(/.{1,262144}/gsu) ?? []) : init.body;
  if (body instanceof Blob) {
    const { path, part = 0 } = init.progressHint ?? {};
    let sent = 0;
    const meter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        timer.refresh();
        sent += chunk.length;
        if (path) options.onUpload?.(`${part} ${path}`, sent);
        controller.enqueue(chunk);
      },
    });
    const headers = new Headers(init.headers);
    headers.set("content-length", String(body.size));
    // To be ready for a redirect, fetch would keep a copy of all that it sends.
    Object.assign(request, {
      body: body.stream().pipeThrough(meter),
      headers,
      duplex: "half",
      redirect: "error",
      window: null,
    });
  }
  try {
    const response = await fetchViaProxy(url, request);
    const bytes = await response.arrayBuffer();
    return new Response(bytes.byteLength ? bytes : null, response);
  } finally {
    clearTimeout(timer);
  }
}

/** What to throw for a request that got no answer. */
function unanswered(url: string, error: unknown, isUnrepeatable: boolean): OpenEnvError {
  const cause = (error as Error).cause ?? error;
  if (cause instanceof OpenEnvError) return cause;
  const route = isProxied(url) ? " through the proxy" : "";
  const message = `${new URL(url).host} did not answer${route} (${messageOf(cause) || codeOf(cause)}).`;
  const isUnreached = UNREACHED.has(codeOf(cause) ?? "");
  if (isUnrepeatable && !isUnreached) return new OutcomeUnknown(message);
  const fix = "Check the network, and HF_ENDPOINT and HTTPS_PROXY if they are set.";
  return new (isUnreached ? Unreached : Repeatable)(message, { fix, cause });
}

/** What to throw for an answer that says to come back later; undefined for any other. */
async function postponed(
  url: string,
  response: Response,
  isUnrepeatable: boolean,
): Promise<RetryableError | undefined> {
  const { status } = response;
  const isBusy = status === 409 && (await response.clone().text()).includes("conflicting operation");
  if (![408, 429, 500, 502, 503, 504].includes(status) && !isBusy) return undefined;
  const wait = askedWait(response);
  const message = `${new URL(url).host} ${status === 429 ? "is limiting your requests (429)" : `answered ${status}`}.`;
  if (isUnrepeatable && status >= 500) return new OutcomeUnknown(message, wait);
  const later = wait && wait > MAX_WAIT_MS ? `in ${Math.ceil(wait / 60_000)} minutes` : "later";
  const fix = `Run the command again ${later}: it sends only what is still missing.`;
  return new Repeatable(message, { fix, retryAfterMs: wait });
}

/** A `fetch` with time limits and cancellation, which retries 408, 429, 5xx and lost connections as the Hub asks. */
export function retryingFetch(options: TransportOptions): typeof fetch {
  return (input, init = {}) => {
    const url = String(input);
    const isUnrepeatable = options.isUnrepeatable?.(url) ?? false;
    const attempt = async (): Promise<Response> => {
      const response = await send(url, init, options).catch((error) => {
        init.signal?.throwIfAborted();
        throw unanswered(url, error, isUnrepeatable);
      });
      const failure = await postponed(url, response, isUnrepeatable);
      if (failure) throw failure;
      return response;
    };
    return withRetries(Repeatable, attempt, options);
  };
}
