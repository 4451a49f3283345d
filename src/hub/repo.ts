import { createRepo, type SpaceHardwareFlavor } from "@huggingface/hub";
import { OpenEnvError } from "../support/errors.js";
import { apiPath, type Hub, isRefusal, type Repo } from "./hub.js";

export interface RepoInfo {
  /** The head of the default branch. */
  sha: string;
  /** True of a protected Space too, whose files are hidden while anyone can reach its server. */
  private: boolean;
  visibility?: "public" | "protected" | "private";
  /** A Space's own address. */
  host?: string;
  subdomain?: string;
  cardData?: { base_path?: string };
}

export interface RepoSettings {
  /** Makes the repository private, new or not. Nothing here ever makes one public that was not. */
  private?: boolean | undefined;
  /** For a new Space. */
  hardware?: string | undefined;
}

/** Undefined if there is no such repository, or none that this token may see. */
export async function findRepo(hub: Hub, repo: Repo): Promise<RepoInfo | undefined> {
  try {
    return await hub.request<RepoInfo>(`read ${repo.name}`, `GET ${apiPath(repo)}`);
  } catch (error) {
    if (isRefusal(error, 404)) return undefined;
    throw error;
  }
}

export async function readRepo(hub: Hub, repo: Repo): Promise<RepoInfo> {
  const info = await findRepo(hub, repo);
  if (info) return info;
  throw new OpenEnvError(`${hub.pageOf(repo)} does not exist, or the token from ${hub.token.source} cannot see it.`, {
    fix: "Check the name, and the token's access to it.",
  });
}

/** Finds or creates a dataset or a Docker Space. It looks first, since a plan may allow an update but no creation. */
export async function ensureRepo(
  hub: Hub,
  repo: Repo,
  settings: RepoSettings = {},
): Promise<RepoInfo & { created: boolean }> {
  // A 401 can mean that there is none. If the token is at fault, the creation says so.
  let info = await findRepo(hub, repo).catch((error) => (isRefusal(error, 401) ? undefined : Promise.reject(error)));
  const created = !info;
  if (!info) {
    const hardware = settings.hardware as SpaceHardwareFlavor | undefined;
    const visibility = settings.private ? "private" : undefined;
    const what = repo.type === "space" ? "Docker Space" : repo.type;
    try {
      await hub.attempt(`create the ${what} ${repo.name}${hardware ? ` on ${hardware}` : ""}`, () =>
        createRepo({ ...hub.access(), repo, sdk: "docker", visibility, hardware }),
      );
    } catch (error) {
      // An attempt whose answer was lost may have created it.
      if (!isRefusal(error, 409)) throw error;
    }
    info = await readRepo(hub, repo);
  }
  const mayBeProtected = repo.type === "space" && info.visibility !== "private";
  if (settings.private && (!info.private || mayBeProtected)) {
    await hub.request(`make ${repo.name} private`, `PUT ${apiPath(repo)}/settings`, { visibility: "private" });
    info.private = true;
  }
  return { ...info, created };
}
