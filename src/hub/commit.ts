import { createHash } from "node:crypto";
import { type CommitOperation, commit } from "@huggingface/hub";
import { OpenEnvError } from "../support/errors.js";
import { withProgress } from "../support/progress.js";
import { formatBytes, plural } from "../support/text.js";
import { type Changes, changesSince, contentId } from "./changes.js";
import { apiPath, type Hub, isRefusal, type Repo } from "./hub.js";
import { FILES_PER_COMMIT, fittingInline, MAX_INLINE_BYTES, nextBatch } from "./limits.js";
import { FileBlob, type OutgoingFile, totalBytes } from "./outgoing.js";
import { readRepo } from "./repo.js";
import type { TransportOptions } from "./transport.js";
import { OutcomeUnknown, withRetries } from "./transport.js";

export interface CommitRequest {
  repo: Repo;
  /** The head that the caller saw. The Hub refuses the commit if the branch has moved on since. */
  parent: string;
  files: OutgoingFile[];
  /** Other files of the repository that match are removed. */
  deleteGlobs?: string[] | undefined;
  title: string;
  pullRequest?: boolean | undefined;
}

export interface CommitResult {
  /** The new commit on the default branch; undefined when nothing changed, and for a pull request. */
  commit: string | undefined;
  pullRequestUrl: string | undefined;
  uploaded: string[];
  deleted: string[];
  /** Files of the repository that are not among ours, and stay. */
  kept: string[];
}

const isEmpty = ({ upload, remove }: Changes): boolean => upload.length + remove.length === 0;

/** Uploads and commits, once. Throws `OutcomeUnknown` if the commit's answer does not say whether it landed. */
async function sendCommit(hub: Hub, request: CommitRequest, { upload, remove }: Changes): ReturnType<typeof commit> {
  const { repo, parent, title, pullRequest } = request;
  const total = totalBytes(upload);
  const task = `Uploading ${plural(upload.length, "file")} (${formatBytes(total)}) to ${repo.name}`;
  const sentByPart = new Map<string, number>();
  let done = 0;
  const transport: TransportOptions = {
    isUnrepeatable: (url) => url.startsWith(`${hub.endpoint}${apiPath(repo)}/commit/`),
    onUpload(part, bytes) {
      done += bytes - (sentByPart.get(part) ?? 0);
      sentByPart.set(part, bytes);
      hub.work.onProgress?.({ kind: "amount", task, done, total, unit: "bytes" });
    },
  };
  const operations: CommitOperation[] = [
    ...remove.map((path) => ({ operation: "delete" as const, path })),
    ...upload.map((file) => ({ operation: "addOrUpdate" as const, path: file.path, content: new FileBlob(file) })),
  ];
  const options = { repo, title, operations, parentCommit: parent, isPullRequest: pullRequest };
  return withProgress(hub.work, task, () =>
    // Plain LFS reads each file piece by piece, where Xet gathers whole blocks in memory.
    hub.attempt(`commit to ${repo.name}`, () =>
      commit({ ...hub.access(transport), ...options, abortSignal: hub.work.signal, useXet: false }),
    ),
  );
}

const pathsOf = ({ upload, remove }: Changes): string[] => [...remove, ...upload.map(({ path }) => path)];

function without(changes: Changes, sent: Changes): Changes {
  const done = new Set(pathsOf(sent));
  const upload = changes.upload.filter(({ path }) => !done.has(path));
  return { ...changes, upload, remove: changes.remove.filter((path) => !done.has(path)) };
}

/** Makes one commit, or several if there is too much for one. Returns the last. */
async function commitToBranch(hub: Hub, request: CommitRequest, changes: Changes): Promise<string> {
  const { repo, files, deleteGlobs } = request;
  let { parent } = request;
  let pending = changes;
  let size = FILES_PER_COMMIT.most;

  async function commitBatch(): Promise<void> {
    const batch = await nextBatch(pending, size);
    try {
      parent = (await sendCommit(hub, { ...request, parent }, batch))?.commit.oid ?? parent;
      pending = without(pending, batch);
    } catch (error) {
      if (!(error instanceof OutcomeUnknown) && !isRefusal(error, 412)) throw error;
      // It may have run out of time, which a smaller one would not.
      size = Math.max(Math.floor(pathsOf(batch).length / 2), FILES_PER_COMMIT.least);
      // It may also have landed. Its parent is named, so a second one can never land on top.
      const { sha: head } = await readRepo(hub, repo);
      if (head === parent) throw error;
      const left = await changesSince(hub, repo, head, files, deleteGlobs);
      if (pathsOf(without(left, batch)).length < pathsOf(left).length) throw error;
      [parent, pending] = [head, left];
    }
  }

  while (!isEmpty(pending)) await withRetries(OutcomeUnknown, commitBatch, hub.work);
  return parent;
}

/** A parent does not keep a pull request from being opened twice, so its title carries a mark of its content. */
async function openPullRequest(hub: Hub, request: CommitRequest, changes: Changes): Promise<string | undefined> {
  const { repo } = request;
  if ((await fittingInline(changes.upload)).length < changes.upload.length) {
    throw new OpenEnvError(
      `A pull request holds ${formatBytes(MAX_INLINE_BYTES)} of small text files, and more changed.`,
      {
        fix: "Pack them into an archive, or push without --create-pr.",
      },
    );
  }
  const mark = createHash("sha256").update(JSON.stringify(changes.remove));
  for (const file of changes.upload) mark.update(`${file.path}\0${await contentId(file, "sha1", hub.work.signal)}`);
  const title = `${request.title} (${mark.digest("hex").slice(0, 10)})`;
  const findOpen = async (): Promise<string | undefined> => {
    const { discussions } = await hub.request<{ discussions: { num: number; title: string }[] }>(
      `list the pull requests of ${repo.name}`,
      `GET ${apiPath(repo)}/discussions?type=pull_request&status=open`,
    );
    const match = discussions.find((discussion) => discussion.title === title);
    return match && `${hub.pageOf(repo)}/discussions/${match.num}`;
  };
  const open = async (): Promise<string | undefined> =>
    (await findOpen()) ?? (await sendCommit(hub, { ...request, title }, changes))?.pullRequestUrl;
  return withRetries(OutcomeUnknown, open, hub.work);
}

/** Gives a repository these files, and sends only what differs. No difference means no commit. */
export async function commitFiles(hub: Hub, request: CommitRequest): Promise<CommitResult> {
  const { repo, parent, files, deleteGlobs, pullRequest } = request;
  const changes = await withProgress(hub.work, `Comparing with ${repo.name}`, () =>
    changesSince(hub, repo, parent, files, deleteGlobs),
  );
  const isNeeded = !isEmpty(changes);
  return {
    commit: isNeeded && !pullRequest ? await commitToBranch(hub, request, changes) : undefined,
    pullRequestUrl: isNeeded && pullRequest ? await openPullRequest(hub, request, changes) : undefined,
    uploaded: changes.upload.map(({ path }) => path),
    deleted: changes.remove.toSorted(),
    kept: changes.kept,
  };
}
