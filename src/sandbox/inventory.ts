import pLimit from "p-limit";
import { messageOf } from "../support/errors.js";
import { ProviderUnavailable } from "../support/faults.js";
import type { WorkOptions } from "../support/progress.js";
import { expiryOf, LABELS, type Ownership, ownershipOf } from "./ownership.js";
import type { Provider, SandboxRecord } from "./provider.js";
import { chosenProvider, type ProviderKind } from "./providers.js";
import { abandonedFolders, removeFolder } from "./temporary-folder.js";

const LOCAL_PROVIDERS: ProviderKind[] = ["docker", "process"];
const REMOVALS_AT_ONCE = 8;

export interface InventoryOptions extends WorkOptions {
  /** Default: those of this machine, leaving out any that does not answer. */
  providers?: (ProviderKind | Provider)[] | undefined;
  /** Only sandboxes that carry all of these. */
  labels?: Record<string, string> | undefined;
}

export interface PruneOptions extends InventoryOptions {
  dryRun?: boolean | undefined;
}

export interface ListedSandbox extends SandboxRecord {
  provider: string;
  ownership: Ownership;
  expiresAt: Date | undefined;
}

export interface PruneResult {
  /** With `dryRun`, those that would be. */
  removed: ListedSandbox[];
  kept: ListedSandbox[];
  failed: (ListedSandbox & { error: string })[];
  /** The temporary folders of killed runs. One with an `error` could not be removed. */
  folders: { path: string; error?: string | undefined }[];
}

interface Found {
  provider: Provider;
  sandbox: ListedSandbox;
}

async function findIn(choice: ProviderKind | Provider, options: InventoryOptions): Promise<Found[]> {
  const provider = await chosenProvider(choice, options);
  const wanted = Object.entries(options.labels ?? {});
  return (await provider.list())
    .filter(({ labels }) => labels[LABELS.sandbox] && wanted.every(([name, value]) => labels[name] === value))
    .map((record) => ({
      provider,
      sandbox: { provider: provider.name, ...record, ownership: ownershipOf(record), expiresAt: expiryOf(record) },
    }));
}

async function find(options: InventoryOptions): Promise<Found[]> {
  const searches = (options.providers ?? LOCAL_PROVIDERS).map((choice) =>
    findIn(choice, options).catch((error) => {
      if (options.providers || !(error instanceof ProviderUnavailable)) throw error;
      options.onProgress?.({ kind: "warning", text: `${error.message} Its sandboxes are left out.` });
      return [];
    }),
  );
  return (await Promise.all(searches)).flat().sort((a, b) => +a.sandbox.createdAt - +b.sandbox.createdAt);
}

/** Our sandboxes, whichever process made them, oldest first. */
export async function listSandboxes(options: InventoryOptions = {}): Promise<ListedSandbox[]> {
  return (await find(options)).map(({ sandbox }) => sandbox);
}

export const isAbandoned = ({ ownership }: ListedSandbox): boolean => ["orphaned", "expired"].includes(ownership);

/** Folders belong to local processes, and carry no labels. */
function pruneFolders({ providers = LOCAL_PROVIDERS, labels, dryRun }: PruneOptions): Promise<PruneResult["folders"]> {
  const paths = providers.includes("process") && !labels ? abandonedFolders() : [];
  return pLimit(REMOVALS_AT_ONCE).map(paths, async (path) => ({
    path,
    error: dryRun ? undefined : await removeFolder(path).then(() => undefined, messageOf),
  }));
}

/** Removes our sandboxes whose owner has ended or whose lifetime is over. One failure does not stop the rest. */
export async function pruneSandboxes(options: PruneOptions = {}): Promise<PruneResult> {
  const found = await find(options);
  const abandoned = found.filter(({ sandbox }) => isAbandoned(sandbox));
  const errors = await pLimit(REMOVALS_AT_ONCE).map(abandoned, async ({ provider, sandbox }) => {
    options.signal?.throwIfAborted();
    return options.dryRun ? undefined : provider.remove(sandbox.id).then(() => undefined, messageOf);
  });
  const outcomes = abandoned.map(({ sandbox }, index) => ({ sandbox, error: errors[index] }));
  return {
    removed: outcomes.flatMap(({ sandbox, error }) => (error === undefined ? sandbox : [])),
    kept: found.flatMap(({ sandbox }) => (isAbandoned(sandbox) ? [] : sandbox)),
    failed: outcomes.flatMap(({ sandbox, error }) => (error === undefined ? [] : { ...sandbox, error })),
    folders: await pruneFolders(options),
  };
}
