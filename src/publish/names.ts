import { createHash } from "node:crypto";

const MAX_LENGTH = 80;

/** Keeps what `unwanted` does not match. Names in other scripts stay apart through a hash. */
function slug(name: string, unwanted: RegExp): string {
  const plain = name.normalize("NFKD").replace(/\p{M}/gu, "");
  const kept = plain
    .replace(unwanted, "-")
    .replace(/[._-]{2,}/g, (run) => (run === "__" ? run : "-"))
    .slice(0, MAX_LENGTH)
    .replace(/^[._-]+|[._-]+$/g, "")
    .replace(/\.git$/, "-git");
  if (kept && !/[^\P{L}a-zA-Z]/u.test(plain)) return kept;
  return `${kept || "env"}-${createHash("sha256").update(name).digest("hex").slice(0, 8)}`;
}

/** A name that the Hub accepts for a repository, from any manifest name. */
export const repoNameFor = (name: string): string => slug(name, /[^\w.-]+/g);

/** A name that registries accept for an image, from any manifest name. */
export const imageNameFor = (name: string): string => slug(name.toLowerCase(), /[^a-z0-9._-]+/g);

/** A tag for a version. Tags have no `+`, so `1.0+cpu` becomes `1.0_cpu`. */
export const tagFor = (version: string): string => version.replace(/^\W|[^\w.-]/g, "_").slice(0, 128);
