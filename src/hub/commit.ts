import { createHash } from "node:crypto";
import { type CommitOperation, commit } from "@huggingface/hub";
import { OpenEnvError } from "../support/errors.js";
import { withProgress } from "../support/progress.js";
import { formatBytes, plural } from "../support/text.js";
import { type Changes, changesSince, contentId } from "./changes.js";
import { apiPath, type Hub, isRefusal, type Repo } from "./hub.js";
import { FileBlob, type OutgoingFile, totalBytes } from "./outgoing.js";
import { readRepo } from "./repo.js";
import { OutcomeUnknown, pauseOrGiveUp } from "./transport.js";

export interface CommitRequest {
  repo: Repo;
  /** The head that the caller saw. The Hub refuses the commit if the branch has moved on since. */
  parent: string;
  files: OutgoingFile[];
  /** Other files of the repository that match are removed in the same commit. */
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

/** The Hub takes text files up to this size inside the commit, which is built in memory as one string. */
const MAX_INLINE_FILE_BYTES = 10 * 1024 * 1024;
const MAX_INLINE_BYTES = 200 * 1024 * 1024;

async function checkInlineSize({ upload }: Changes): Promise<void> {
  if (totalBytes(upload) <= MAX_INLINE_BYTES) return;
  let bytes = 0;
  for (const file of upload.filter(({ size }) => size <= MAX_INLINE_FILE_BYTES)) {
    if (!(await new FileBlob(file).slice(0, 512).text()).includes("\0")) bytes += file.size;
  }
  if (bytes <= MAX_INLINE_BYTES) return;
  throw new OpenEnvError(
    `The small text files that changed come to ${formatBytes(bytes)}, and one commit holds ${formatBytes(MAX_INLINE_BYTES)} of them.`,
    { fix: "Pack them into an archive, or leave some out with --exclude and push twice." },
  );
}

const isEmpty = ({ upload, remove }: Changes): boolean => upload.length + remove.length === 0;

/** Uploads and commits, once. Throws `OutcomeUnknown` if the commit's answer does not say whether it landed. */
async function sendCommit(hub: Hub, request: CommitRequest, { upload, remove }: Changes): ReturnType<typeof commit> {
  const { repo, parent, title, pullRequest } = request;
  const total = totalBytes(upload);
  const task = `Uploading ${plural(upload.length, "file")} (${formatBytes(total)}) to ${repo.name}`;
  const sentByPart = new Map<string, number>();
  let done = 0;
  const access = hub.access({
    isUnrepeatable: (url) => url.startsWith(`${hub.endpoint}${apiPath(repo)}/commit/`),
    onUpload(part, bytes) {
      done += bytes - (sentByPart.get(part) ?? 0);
      sentByPart.set(part, bytes);
      hub.work.onProgress?.({ kind: "amount", task, done, total, unit: "bytes" });
    },
  });
  const operations: CommitOperation[] = [
    ...remove.map((path) => ({ operation: "delete" as const, path })),
    ...upload.map((file) => ({ operation: "addOrUpdate" as const, path: file.path, content: new FileBlob(file) })),
  ];
  const options = { repo, title, operations, parentCommit: parent, isPullRequest: pullRequest };
  return withProgress(hub.work, task, () =>
    // Plain LFS reads each file piece by piece, where Xet gathers whole blocks in memory.
    hub.attempt(`commit to ${repo.name}`, () =>
      commit({ ...access, ...options, abortSignal: hub.work.signal, useXet: false }),
    ),
  );
}

async function commitToBranch(hub: Hub, request: CommitRequest, changes: Changes): Promise<string | undefined> {
  const { repo, parent, files, deleteGlobs } = request;
  for (let attempt = 1; ; attempt++) {
    try {
      return (await sendCommit(hub, request, changes))?.commit.oid;
    } catch (error) {
      if (!(error instanceof OutcomeUnknown) && !isRefusal(error, 412)) throw error;
      // The commit may have landed all the same. Its parent is named, so a second one can never land on top.
      const { sha: head } = await readRepo(hub, repo);
      if (head !== parent && isEmpty(await changesSince(hub, repo, head, files, deleteGlobs))) return head;
      if (!(error instanceof OutcomeUnknown)) throw error;
      await pauseOrGiveUp(error, attempt, error.retryAfterMs, hub.work);
    }
  }
}

/** A parent does not keep a pull request from being opened twice, so its title carries a mark of its content. */
async function openPullRequest(hub: Hub, request: CommitRequest, changes: Changes): Promise<string | undefined> {
  const { repo } = request;
  const mark = createHash("sha256").update(JSON.stringify(changes.remove));
  for (const file of changes.upload) mark.update(`${file.path}\0${await contentId(file, false, hub.work.signal)}`);
  const title = `${request.title} (${mark.digest("hex").slice(0, 10)})`;
  const findOpen = async (): Promise<string | undefined> => {
    const { discussions } = await hub.request<{ discussions: { num: number; title: string }[] }>(
      `list the pull requests of ${repo.name}`,
      `GET ${apiPath(repo)}/discussions?type=pull_request&status=open`,
    );
    const match = discussions.find((discussion) => discussion.title === title);
    return match && `${hub.pageOf(repo)}/discussions/${match.num}`;
  };
  for (let attempt = 1; ; attempt++) {
    try {
      return (await findOpen()) ?? (await sendCommit(hub, { ...request, title }, changes))?.pullRequestUrl;
    } catch (error) {
      if (!(error instanceof OutcomeUnknown)) throw error;
      await pauseOrGiveUp(error, attempt, error.retryAfterMs, hub.work);
    }
  }
}

/** Gives a repository these files in one commit that holds only what differs. No difference means no commit. */
export async function commitFiles(hub: Hub, request: CommitRequest): Promise<CommitResult> {
  const { repo, parent, files, deleteGlobs, pullRequest } = request;
  const changes = await withProgress(hub.work, `Comparing with ${repo.name}`, () =>
    changesSince(hub, repo, parent, files, deleteGlobs),
  );
  await checkInlineSize(changes);
  const isNeeded = !isEmpty(changes);
  return {
    commit: isNeeded && !pullRequest ? await commitToBranch(hub, request, changes) : undefined,
    pullRequestUrl: isNeeded && pullRequest ? await openPullRequest(hub, request, changes) : undefined,
    uploaded: changes.upload.map(({ path }) => path),
    deleted: changes.remove,
    kept: changes.kept,
  };
}
