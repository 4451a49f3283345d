import type { Hub, Repo } from "../../hub/hub.js";
import { fetchViaProxy, isProxied } from "../../hub/proxy.js";
import { type RepoInfo, readRepo } from "../../hub/repo.js";
import { spaceAppUrl } from "../../runtime/space-address.js";
import { OpenEnvError } from "../../support/errors.js";
import { stopOn } from "../../support/fault-text.js";
import { retry } from "../../support/retry.js";
import { validateServer } from "../../validation/live/index.js";

const ANSWER_TIMEOUT_MS = 15_000;
const ROUTING_TRIES = 8;

function addressOf(id: string, { host, subdomain }: RepoInfo): string {
  const url = host ?? (subdomain ? `https://${subdomain}.hf.space` : spaceAppUrl(id));
  if (url) return url;
  throw new OpenEnvError(`${id} is running, but the Hub does not say at which address.`, { fix: "Look at its page." });
}

/** The Hub's gateway finds a new server a moment after the stage says that it runs. */
function healthOnceRouted(ask: () => Promise<number | undefined>, signal?: AbortSignal): Promise<number | undefined> {
  const look = async (attempt: number): Promise<number | undefined> => {
    const status = await ask();
    if (attempt < ROUTING_TRIES && [undefined, 502, 503, 504].includes(status)) throw new Error("Not routed yet.");
    return status;
  };
  return retry(look, { shouldRetry: () => true, firstPauseMs: 150, longestPauseMs: 10_000, signal });
}

/** Checks the server of a running Space as `openenv validate URL` does, and returns its address. */
export async function checkLive(hub: Hub, id: string, warn: (text: string) => void): Promise<string> {
  const repo: Repo = { type: "space", name: id };
  const info = await readRepo(hub, repo);
  const url = addressOf(id, info);
  const { signal } = hub.work;
  // The code of a public Space, which after a fork is a stranger's, has no need to see the token.
  const token = info.private ? hub.token.value : undefined;
  const statusAt = async (path: string): Promise<number | undefined> => {
    const deadline = AbortSignal.timeout(ANSWER_TIMEOUT_MS);
    const response = await fetchViaProxy(url + path, {
      headers: token ? { authorization: `Bearer ${token}` } : {},
      redirect: "manual",
      signal: AbortSignal.any([deadline, signal ?? deadline]),
    }).catch(() => undefined);
    await response?.body?.cancel();
    return response?.status;
  };

  const broken = `${hub.pageOf(repo)} is running, but its server at ${url} does not work as an environment.`;
  const health = await healthOnceRouted(() => statusAt("/health"), signal);
  if (isProxied(url)) {
    if (health !== 200) stopOn([{ message: `GET /health answered ${health ?? "nothing"} through the proxy.` }], broken);
    warn(`Only ${url}/health was checked, because episodes are not played through a proxy.`);
  } else {
    const { rows } = await validateServer(url, { ...hub.work, token, timeoutMs: ANSWER_TIMEOUT_MS });
    signal?.throwIfAborted();
    const faults = rows.filter(({ blocking }) => blocking).flatMap(({ findings }) => findings);
    stopOn(
      faults.map((finding) => ({ ...finding, message: hub.redact(finding.message) })),
      broken,
    );
  }
  const opened = info.cardData?.base_path;
  if (opened?.startsWith("/") && (await statusAt(opened)) === 404) {
    warn(`The Space's page opens ${opened}, which its server does not serve. Correct base_path in README.md.`);
  }
  return url;
}
