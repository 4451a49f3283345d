import { createHash, randomBytes } from "node:crypto";

export const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

/** An answer other than success. */
export class Refusal extends Error {
  constructor(status, message, { headers = {}, body = {} } = {}) {
    super(message);
    Object.assign(this, { status, headers, body: { error: message, ...body } });
  }
}

export function gitBlob(content, hash = "sha1") {
  const bytes = Buffer.from(content);
  return {
    bytes,
    size: bytes.length,
    oid: createHash(hash).update(`blob ${bytes.length}\0`).update(bytes).digest("hex"),
  };
}

/** Git holds only a pointer to a large file, so its `oid` says nothing of the content. */
export function lfsBlob(oid, { size, bytes }) {
  const pointer = gitBlob(`version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${size}\n`);
  return { bytes, size, oid: pointer.oid, lfs: { oid, size, pointerSize: pointer.size } };
}

export class Repo {
  /** Oldest first: `{ sha, title, tree }`, where a tree maps paths to blobs. */
  commits = [];
  /** `{ num, title, sha, tree }`. */
  pullRequests = [];
  secrets = {};
  variables = {};
  hardware = "cpu-basic";

  constructor(type, id, visibility, hash) {
    Object.assign(this, { type, id, visibility, hash });
  }

  /** Whether its files are hidden. A protected Space's are, though its server is open to all. */
  get private() {
    return this.visibility !== "public";
  }

  get head() {
    return this.commits.at(-1);
  }

  at(revision) {
    if (revision === "main" || revision === "HEAD") return this.head;
    const found = [...this.commits, ...this.pullRequests].find(
      ({ sha, num }) => revision === sha || revision === `refs/pr/${num}`,
    );
    if (found) return found;
    throw new Refusal(404, `Invalid rev id: ${revision}`, { headers: { "x-error-code": "RevisionNotFound" } });
  }

  record(list, title, tree) {
    const num = list === this.pullRequests ? list.length + 1 : undefined;
    list.push({ sha: randomBytes(this.hash === "sha1" ? 20 : 32).toString("hex"), title, tree, num });
    return list.at(-1);
  }

  /** Commits text files from outside any request, as another person would. */
  write(files) {
    const blobs = Object.entries(files).map(([path, content]) => [path, gitBlob(content, this.hash)]);
    return this.record(this.commits, "Edit", new Map([...(this.head?.tree ?? []), ...blobs]));
  }

  /** The files of a revision, as `{ path: Buffer }`. */
  files(revision = "main") {
    return Object.fromEntries([...this.at(revision).tree].map(([path, { bytes }]) => [path, bytes]));
  }

  text(path) {
    return this.head.tree.get(path)?.bytes.toString();
  }

  paths() {
    return [...this.head.tree.keys()].sort();
  }
}
