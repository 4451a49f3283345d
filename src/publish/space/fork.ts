import { apiPath, Hub, type HubOptions, isRefusal, type Repo } from "../../hub/hub.js";
import { findRepo, readRepo } from "../../hub/repo.js";
import { checkRepoId } from "../../hub/repo-id.js";
import { spaceIdOf } from "../../runtime/space-address.js";
import { OpenEnvError, UsageError } from "../../support/errors.js";
import { hubEndpoint } from "../../support/hub-access.js";
import { withProgress } from "../../support/progress.js";
import type { SpaceSettings } from "../options.js";
import type { SpaceStatus } from "../result.js";
import { checkLive } from "./live.js";
import { waitUntilRunning } from "./stages.js";
import { readValues } from "./values.js";

export interface ForkOptions extends HubOptions, SpaceSettings {
  /** `name` or `owner/name`. Default: the same name, under the token's user. */
  repoId?: string | undefined;
}

export interface Fork extends SpaceStatus {
  source: string;
  warnings: string[];
}

const asList = (values: Record<string, string>): { key: string; value: string }[] =>
  Object.entries(values).map(([key, value]) => ({ key, value }));

/** Copies a Space, given as `owner/name` or by its page's address. Its secrets are never copied. */
export async function fork(space: string, options: ForkOptions = {}): Promise<Fork> {
  const ownPages = `${options.endpoint ?? hubEndpoint()}/spaces/`;
  const name = checkRepoId(spaceIdOf(space) ?? space.replace(ownPages, ""), "The Space");
  const [, ownName] = name.split("/");
  if (ownName === undefined) throw new UsageError(`${name} names no owner.`, "Write the Space as OWNER/NAME.");
  const wanted = checkRepoId(options.repoId ?? ownName, "--repo-id");
  const { variables, secrets } = readValues(options);

  const hub = new Hub(options, Object.values(secrets));
  const source: Repo = { type: "space", name };
  const copy: Repo = { type: "space", name: await hub.withOwner(wanted) };
  const original = await readRepo(hub, source);
  if (await findRepo(hub, copy)) {
    throw new OpenEnvError(`${hub.pageOf(copy)} exists already.`, { fix: "Choose another name with --repo-id." });
  }
  const settings = {
    repository: copy.name,
    // A fork must not publish what its owner keeps private.
    visibility: options.private || original.private ? "private" : "public",
    hardware: options.hardware ?? "cpu-basic",
    variables: asList(variables),
    secrets: asList(secrets),
  };
  await withProgress(options, `Copying ${name} to ${copy.name}`, async () => {
    try {
      await hub.request(`copy ${name} to ${copy.name}`, `POST ${apiPath(source)}/duplicate`, settings);
    } catch (error) {
      // It was not there a moment ago, so an attempt whose answer was lost made it.
      if (!isRefusal(error, 409)) throw error;
    }
  });

  const { sha, private: isPrivate } = await readRepo(hub, copy);
  const result: Fork = {
    source: name,
    id: copy.name,
    page: hub.pageOf(copy),
    private: isPrivate,
    url: null,
    warnings: [],
  };
  if (options.wait === false) return result;
  await waitUntilRunning(hub, copy.name, { sha, isRestarting: true });
  const warn = (text: string): void => {
    result.warnings.push(text);
    options.onProgress?.({ kind: "warning", text });
  };
  return { ...result, url: await checkLive(hub, copy.name, warn) };
}
