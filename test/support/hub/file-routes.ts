import { createHash, randomUUID } from "node:crypto";
import ignore from "ignore";
import { cardErrors } from "./card.js";
import { gitBlob, lfsBlob, Refusal, sha256 } from "./store.js";

const MAX_REGULAR_BYTES = 10 * 1024 * 1024;
/** Larger objects are checked and then dropped. */
const MAX_KEPT_BYTES = 32 * 1024 * 1024;

const MAX_FOLDER_ENTRIES = 10_000;

/** By size, by content, or by a pattern of `.gitattributes`. */
function lfsTest(files) {
  const lines = (files.get(".gitattributes")?.bytes.toString() ?? "").split("\n");
  const patterns = ignore().add(lines.flatMap((line) => /^(.+?) filter=lfs/.exec(line)?.[1] ?? []));
  return (path, size, start) =>
    size > MAX_REGULAR_BYTES || start.subarray(0, 512).includes(0) || (size > 0 && patterns.ignores(path));
}

function tree({ hub, repo, url, params: [revision, folder], response }) {
  const prefix = folder ? `${folder}/` : "";
  const entries = new Map();
  for (const [path, { size, oid, lfs }] of repo.at(revision).tree) {
    for (const { index } of path.matchAll(/\//g)) {
      entries.set(path.slice(0, index), {
        type: "directory",
        path: path.slice(0, index),
        size: 0,
        oid: "0".repeat(40),
      });
    }
    entries.set(path, { type: "file", path, size, oid, lfs });
  }
  const recursive = url.searchParams.get("recursive")?.toLowerCase() === "true";
  const listed = [...entries.values()].filter(
    ({ path }) => path.startsWith(prefix) && (recursive || !path.includes("/", prefix.length)),
  );
  const start = Number(url.searchParams.get("cursor"));
  if (start + hub.pageSize < listed.length) {
    url.searchParams.set("cursor", start + hub.pageSize);
    response.setHeader("link", `<${url}>; rel="next"`);
  }
  return listed.slice(start, start + hub.pageSize);
}

function download({ repo, params: [revision, path], response }) {
  const commit = repo.at(revision);
  const blob = commit.tree.get(path);
  if (!blob) throw new Refusal(404, "Entry not found", { headers: { "x-error-code": "EntryNotFound" } });
  const etag = `"${blob.lfs?.oid ?? blob.oid}"`;
  response.writeHead(200, { "x-repo-commit": commit.sha, etag, "content-length": blob.size }).end(blob.bytes);
}

function preupload({ repo, json, params: [revision] }) {
  if (json.files.length > 256) throw new Refusal(413, "Too many files in one preupload call");
  const needsLfs = lfsTest(repo.at(revision).tree);
  const files = json.files.map(({ path, size, sample }) => {
    const present = repo.at(revision).tree.get(path);
    const uploadMode = needsLfs(path, size, Buffer.from(sample, "base64")) ? "lfs" : "regular";
    return { path, uploadMode, shouldIgnore: false, oid: present?.lfs?.oid ?? present?.oid };
  });
  return { files, commitOid: repo.head.sha };
}

function lfsBatch({ hub, json }) {
  if (json.operation !== "upload" || !json.transfers.includes("basic")) throw new Refusal(422, "Unsupported transfer");
  const objects = json.objects.map(({ oid, size }) => {
    if (hub.objects.has(oid)) return { oid, size };
    const id = randomUUID();
    hub.uploads.set(id, { oid, size, parts: [] });
    const href = `${hub.storageUrl}/${id}`;
    if (size <= hub.partSize) return { oid, size, actions: { upload: { href } } };
    const parts = Array.from({ length: Math.ceil(size / hub.partSize) }, (_, index) => [
      String(index + 1).padStart(5, "0"),
      `${href}/${index + 1}`,
    ]);
    const header = { chunk_size: String(hub.partSize), ...Object.fromEntries(parts) };
    return { oid, size, actions: { upload: { href: `${hub.url}/api/complete_multipart/${id}`, header } } };
  });
  return { transfer: "basic", objects };
}

/** The object store: another host, which must never see the token and takes no body of unknown length. */
export async function store({ hub, request, response, url }) {
  const [, id, part] = url.pathname.split("/");
  const upload = hub.uploads.get(id);
  if (request.method !== "PUT" || !upload) throw new Refusal(404, "NoSuchUpload");
  if (request.headers.authorization) throw new Refusal(400, "Only one auth mechanism allowed");
  if (!request.headers["content-length"]) throw new Refusal(411, "MissingContentLength");
  const hash = createHash("sha256");
  const chunks = [];
  for await (const chunk of request) {
    hash.update(chunk);
    if (part || upload.size <= MAX_KEPT_BYTES) chunks.push(chunk);
  }
  const digest = hash.digest("hex");
  if (part) upload.parts[part - 1] = Buffer.concat(chunks);
  else if (digest !== upload.oid) throw new Refusal(400, "BadDigest");
  else hub.objects.set(digest, { size: upload.size, bytes: Buffer.concat(chunks) });
  response.setHeader("etag", `"${digest}"`);
  return {};
}

export function completeMultipart({ hub, json, params: [id] }) {
  const { oid, parts } = hub.uploads.get(id);
  const bytes = Buffer.concat(parts);
  const hasTags = json.parts.every(({ partNumber, etag }) => etag === `"${sha256(parts[partNumber - 1])}"`);
  if (!hasTags || sha256(bytes) !== oid) throw new Refusal(400, "The parts do not add up to the object");
  hub.objects.set(oid, { size: bytes.length, bytes });
  return {};
}

function apply(hub, repo, files, needsLfs, { key, value }) {
  const { path } = value;
  if (path.split("/").some((part) => ["", ".", "..", ".git", ".cache"].includes(part))) {
    throw new Refusal(400, `Invalid path: ${path}`);
  }
  if (key === "deletedFile") {
    if (!files.delete(path)) throw new Refusal(404, `A file with the name "${path}" does not exist`);
  } else if (key === "lfsFile") {
    if (!hub.objects.has(value.oid)) throw new Refusal(400, `The LFS pointer ${path} points to no object`);
    files.set(path, lfsBlob(value.oid, hub.objects.get(value.oid)));
    const attributes = files.get(".gitattributes")?.bytes.toString() ?? "";
    const line = `${path} filter=lfs diff=lfs merge=lfs -text\n`;
    if (!attributes.includes(line)) files.set(".gitattributes", gitBlob(attributes + line, repo.hash));
  } else if (key === "file") {
    const blob = gitBlob(Buffer.from(value.content, "base64"), repo.hash);
    if (needsLfs(path, blob.size, blob.bytes))
      throw new Refusal(400, `Your push contains a binary or large file: ${path}`);
    const errors = path === "README.md" ? cardErrors(blob.bytes.toString(), repo.type) : [];
    if (errors.length > 0) throw new Refusal(400, `Invalid metadata in README.md: ${errors[0].message}`);
    files.set(path, blob);
  } else throw new Refusal(400, `Unknown operation ${key}`);
}

function checkFolders(files) {
  const folders = new Map();
  for (const parts of [...files.keys()].map((path) => path.split("/"))) {
    for (const [depth, name] of parts.entries()) {
      const folder = parts.slice(0, depth).join("/");
      const { size } = folders.set(folder, (folders.get(folder) ?? new Set()).add(name)).get(folder);
      if (size > MAX_FOLDER_ENTRIES) throw new Refusal(400, `Too many files per directory: /${folder}`);
    }
  }
}

function commit({ hub, repo, request, url, body, params: [revision] }) {
  if (request.headers["content-type"] !== "application/x-ndjson") throw new Refusal(415, "Expected NDJSON");
  const [header, ...operations] = body.trim().split("\n").map(JSON.parse);
  if (header.key !== "header" || !header.value.summary) throw new Refusal(400, "A commit needs a summary");
  const { summary, parentCommit } = header.value;
  const isPullRequest = url.searchParams.has("create_pr");
  if (parentCommit && !isPullRequest && parentCommit !== repo.at(revision).sha) {
    throw new Refusal(412, "A commit has happened since. Please refresh and try again.");
  }
  const files = new Map(repo.at(parentCommit ?? revision).tree);
  if (operations.length > hub.filesPerCommit)
    throw new Refusal(504, "Gateway Time-out", { headers: { "retry-after": "0" } });
  const needsLfs = lfsTest(files);
  for (const operation of operations) apply(hub, repo, files, needsLfs, operation);
  checkFolders(files);
  for (const path of files.keys()) {
    const clash = [...path.matchAll(/\//g)].find(({ index }) => files.has(path.slice(0, index)));
    if (clash) throw new Refusal(400, `${path.slice(0, clash.index)} is both a file and a folder`);
  }
  const { sha, num } = repo.record(isPullRequest ? repo.pullRequests : repo.commits, summary, files);
  const isCardOnly = operations.every(({ value }) => value.path === "README.md");
  if (!isPullRequest && (hub.buildsForCard || !isCardOnly)) repo.runtime?.redeploy();
  const page = `${hub.url}/${repo.type}s/${repo.id}`;
  const pullRequestUrl = num && `${page}/discussions/${num}`;
  return { success: true, commitOid: sha, commitUrl: `${page}/commit/${sha}`, hookOutput: "", pullRequestUrl };
}

function discussions({ repo }) {
  const listed = repo.pullRequests.map(({ num, title }) => ({
    num,
    title,
    status: "open",
    isPullRequest: true,
    createdAt: new Date(0).toISOString(),
    repo: { name: repo.id, type: repo.type },
  }));
  return { discussions: listed, count: listed.length, start: 0 };
}

/** Method, path below the repository, the access that it takes, and the handler. */
export const FILE_ROUTES = [
  ["GET", /^\/tree\/([^/]+)(?:\/(.+))?$/, "read", tree],
  ["GET", /^\/resolve\/([^/]+)\/(.+)$/, "read", download],
  ["GET", /^\/discussions$/, "read", discussions],
  ["POST", /^\/preupload\/([^/]+)$/, "propose", preupload],
  ["POST", /^\.git\/info\/lfs\/objects\/batch$/, "propose", lfsBatch],
  ["POST", /^\/commit\/([^/]+)$/, "propose", commit],
];
