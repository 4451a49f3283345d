import { setTimeout as sleep } from "node:timers/promises";
import type { Hub, Repo } from "../../hub/hub.js";
import { type RepoInfo, readRepo } from "../../hub/repo.js";
import { spaceAppUrl } from "../../runtime/space-address.js";
import { OpenEnvError } from "../../support/errors.js";
import { stopOn } from "../../support/fault-text.js";
import { validateServer } from "../../validation/live/index.js";

const ANSWER_TIMEOUT_MS = 15_000;
const ROUTING_TRIES = 8;

function addressOf(id: string, { host, subdomain }: RepoInfo): string {
  const url = host ?? (subdomain ? `https://${subdomain}.hf.space` : spaceAppUrl(id));
  if (url) return url;
  throw new OpenEnvError(`${id} is running, but the Hub does not say at which address.`, { fix: "Look at its page." });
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
    const response = await fetch(url + path, {
      headers: token ? { authorization: `Bearer ${token}` } : {},
      redirect: "manual",
      signal: AbortSignal.any([deadline, signal ?? deadline]),
    }).catch(() => undefined);
    await response?.body?.cancel();
    return response?.status;
  };

  // The Hub's proxy finds a new server a moment after the stage says that it runs.
  for (
    let tries = 1;
    tries < ROUTING_TRIES && [undefined, 502, 503, 504].includes(await statusAt("/health"));
    tries++
  ) {
    await sleep(50 * 2 ** tries, undefined, { signal });
  }
  const { rows } = await validateServer(url, { ...hub.work, token, timeoutMs: ANSWER_TIMEOUT_MS });
  signal?.throwIfAborted();
  stopOn(
    rows
      .filter(({ blocking }) => blocking)
      .flatMap(({ findings }) => findings.map((finding) => ({ ...finding, message: hub.redact(finding.message) }))),
    `${hub.pageOf(repo)} is running, but its server at ${url} does not work as an environment.`,
  );
  const opened = info.cardData?.base_path;
  if (opened?.startsWith("/") && (await statusAt(opened)) === 404) {
    warn(`The Space's page opens ${opened}, which its server does not serve. Correct base_path in README.md.`);
  }
  return url;
}
