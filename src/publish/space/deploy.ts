import { commitFiles } from "../../hub/commit.js";
import { apiPath, type Hub, isRefusal, type Repo } from "../../hub/hub.js";
import { FileBlob, type OutgoingFile } from "../../hub/outgoing.js";
import { ensureRepo, readRepo } from "../../hub/repo.js";
import { plural } from "../../support/text.js";
import type { PushOptions } from "../options.js";
import type { Release } from "../release.js";
import type { PushedSpace } from "../result.js";
import { type Expected, type Runtime, waitUntilRunning } from "./stages.js";
import type { SpaceValues } from "./values.js";

export interface Deployment {
  release: Release;
  files: OutgoingFile[];
  values: SpaceValues;
  options: PushOptions;
  /** Called before files go to a Space that anyone can see. */
  onPublic(): void;
}

/** The Hub knows rules that we do not, such as its list of licences. Asking first leaves no empty Space behind. */
async function checkCard(hub: Hub, files: OutgoingFile[]): Promise<void> {
  const readme = files.find(({ path }) => path === "README.md");
  const content = readme && (await new FileBlob(readme).text());
  try {
    await hub.request("accept the front matter of README.md", "POST /api/validate-yaml", {
      content,
      repoType: "space",
    });
  } catch (error) {
    // A mirror may lack this route, and the commit is checked in any case.
    if (!isRefusal(error, 404)) throw error;
  }
}

/** Sets what differs. Returns whether anything was set, which restarts the Space. */
async function applySettings(hub: Hub, repo: Repo, { values, options }: Deployment): Promise<boolean> {
  const api = apiPath(repo);
  const changes: [what: string, route: string, body: object][] = [];
  if (options.hardware !== undefined) {
    const { hardware } = await hub.request<Runtime>(`read the state of ${repo.name}`, `GET ${api}/runtime`);
    const flavor = options.hardware;
    if (hardware?.requested !== flavor) changes.push([`the hardware ${flavor}`, "hardware", { flavor }]);
  }
  // A secret cannot be read back, so it is always sent.
  for (const [key, value] of Object.entries(values.secrets))
    changes.push([`the secret ${key}`, "secrets", { key, value }]);
  if (Object.keys(values.variables).length > 0) {
    const present = await hub.request<Record<string, { value?: string }>>(
      `read the variables of ${repo.name}`,
      `GET ${api}/variables`,
    );
    for (const [key, value] of Object.entries(values.variables)) {
      if (present[key]?.value !== value) changes.push([`the variable ${key}`, "variables", { key, value }]);
    }
  }
  for (const [what, route, body] of changes)
    await hub.request(`set ${what} on ${repo.name}`, `POST ${api}/${route}`, body);
  return changes.length > 0;
}

async function upload(hub: Hub, repo: Repo, deployment: Deployment): Promise<[PushedSpace, Expected]> {
  const { release, files, options } = deployment;
  const info = options.createPr
    ? { ...(await readRepo(hub, repo)), created: false }
    : await ensureRepo(hub, repo, options);
  if (!info.private) deployment.onPublic();
  // The commit starts the build, which must find its variables and secrets in place.
  const wasReconfigured = await applySettings(hub, repo, deployment);
  const { name, version } = release.source.manifest;
  const { commit, pullRequestUrl, uploaded, deleted, kept } = await commitFiles(hub, {
    repo,
    parent: info.sha,
    files,
    deleteGlobs: options.delete,
    title: `Push ${name} ${version ?? ""}`.replace(/\s+/g, " ").trim(),
    pullRequest: options.createPr,
  });
  if (kept.length > 0) {
    const examples = kept.slice(0, 3).join(", ") + (kept.length > 3 ? ", …" : "");
    release.warn(
      `${repo.name} keeps ${plural(kept.length, "file")} that this push did not send (${examples}). --delete '*' removes them.`,
    );
  }
  const status = { id: repo.name, page: hub.pageOf(repo), private: info.private, url: null };
  return [
    {
      ...status,
      created: info.created,
      commit: commit ?? null,
      pull_request: pullRequestUrl ?? null,
      uploaded,
      deleted,
    },
    {
      sha: commit ?? info.sha,
      isRestarting: commit !== undefined || wasReconfigured,
      isCardOnly: [...uploaded, ...deleted].join() === "README.md",
    },
  ];
}

/** Uploads to each Space, and only then waits for them, so that they build side by side. */
export async function deploy(hub: Hub, ids: string[], deployment: Deployment): Promise<PushedSpace[]> {
  const { options, release } = deployment;
  await checkCard(hub, deployment.files);
  const uploads: [PushedSpace, Expected][] = [];
  for (const name of ids) uploads.push(await upload(hub, { type: "space", name }, deployment));
  if (options.wait !== false && !options.createPr) {
    const { checkLive } = await import("./live.js");
    for (const [space, expected] of uploads) {
      await waitUntilRunning(hub, space.id, expected);
      space.url = await checkLive(hub, space.id, release.warn);
    }
  }
  return uploads.map(([space]) => space);
}
