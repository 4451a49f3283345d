import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, messageOf, OpenEnvError } from "../support/errors.js";
import type { WorkOptions } from "../support/progress.js";

const MAX_ATTEMPTS = 6;
/** A host that is not there at all is rarely there a moment later. */
const MAX_ATTEMPTS_UNREACHED = 3;
/** The Hub counts requests in windows of five minutes. */
const MAX_WAIT_MS = 310_000;
const SILENCE_MS = 120_000;
const UNREACHED = new Set(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "ENETUNREACH", "UND_ERR_CONNECT_TIMEOUT"]);

/** A request got no answer, so it may or may not have been carried out. */
class NoAnswer extends OpenEnvError {}

/** A request that must not be repeated failed in a way that leaves open whether it was carried out. */
export class OutcomeUnknown extends OpenEnvError {
  constructor(
    message: string,
    readonly retryAfterMs: number | undefined,
  ) {
    super(message, { fix: "Run the command again: it sends only what is still missing." });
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

/** Waits before attempt `attempt + 1`, or throws `failure` if there is to be none. */
export async function pauseOrGiveUp(
  failure: Error,
  attempt: number,
  askedMs: number | undefined,
  { signal, onProgress }: WorkOptions,
): Promise<void> {
  const wait = askedMs ?? 250 * 2.5 ** (attempt - 1);
  if (attempt >= MAX_ATTEMPTS || wait > MAX_WAIT_MS) throw failure;
  if (wait >= 1000)
    onProgress?.({ kind: "note", text: `${failure.message} Trying again in ${Math.ceil(wait / 1000)} s.` });
  await sleep(wait, undefined, { signal });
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
    const response = await fetch(url, request);
    const bytes = await response.arrayBuffer();
    return new Response(bytes.byteLength ? bytes : null, response);
  } finally {
    clearTimeout(timer);
  }
}

/** A `fetch` with time limits and cancellation, which retries 408, 429, 5xx and lost connections as the Hub asks. */
export function retryingFetch(options: TransportOptions): typeof fetch {
  return async (input, init = {}) => {
    const url = String(input);
    const { host } = new URL(url);
    const isUnrepeatable = options.isUnrepeatable?.(url);
    for (let attempt = 1; ; attempt++) {
      let response: Response;
      try {
        response = await send(url, init, options);
      } catch (error) {
        options.signal?.throwIfAborted();
        init.signal?.throwIfAborted();
        const cause = (error as Error).cause ?? error;
        if (cause instanceof OpenEnvError) throw cause;
        const message = `${host} did not answer (${messageOf(cause) || codeOf(cause)}).`;
        const isUnreached = UNREACHED.has(codeOf(cause) ?? "");
        if (isUnrepeatable && !isUnreached) throw new OutcomeUnknown(message, undefined);
        const failure = new NoAnswer(message, { fix: "Check the network, and HF_ENDPOINT if it is set.", cause });
        if (isUnreached && attempt >= MAX_ATTEMPTS_UNREACHED) throw failure;
        await pauseOrGiveUp(failure, attempt, undefined, options);
        continue;
      }
      const { status } = response;
      const isBusy = status === 409 && (await response.clone().text()).includes("conflicting operation");
      if (![408, 429, 500, 502, 503, 504].includes(status) && !isBusy) return response;
      const wait = askedWait(response);
      const message = status === 429 ? `${host} is limiting your requests (429).` : `${host} answered ${status}.`;
      if (isUnrepeatable && status >= 500) throw new OutcomeUnknown(message, wait);
      const later = wait && wait > MAX_WAIT_MS ? `in ${Math.ceil(wait / 60_000)} minutes` : "later";
      const fix = `Run the command again ${later}: it sends only what is still missing.`;
      await pauseOrGiveUp(new OpenEnvError(message, { fix }), attempt, wait, options);
    }
  };
}
