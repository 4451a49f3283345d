import { readdirSync } from "node:fs";
import { join } from "node:path";
import { kindOf, readText, unlessUnreadable } from "../../package/files/read.js";
import type { Package } from "../../package/package.js";
import { type Place, placeInText } from "../../support/finding.js";

// Given a format's name or a path, `load_dataset` reads files of the package.
const FETCH =
  /\bload_dataset\(\s*(?:path=)?\\?["'](?![./]|(?:json|csv|text|parquet|arrow|\w+folder)\\?["'])|repo[-_]type[= ]\\?["']?dataset\b/g;

function fetchIn(root: string, file: string): Place | undefined {
  const text = unlessUnreadable(
    () => readText(root, file)?.text ?? "",
    () => "",
  );
  const places = [...text.matchAll(FETCH)]
    .slice(0, 100)
    .map(({ index, 0: call }) => placeInText(file, text, index, call.length));
  return places.find(({ excerpt = "" }) => !/^\s*(#|>>>)/.test(excerpt));
}

/** Where the build or the server fetches a Hugging Face data set. Training scripts elsewhere in a package do not count. */
export function findDatasetFetch({ root, imageSource }: Package): Place | undefined {
  const names = kindOf(root, "server") === "folder" ? readdirSync(join(root, "server")).sort() : [];
  const files = names.filter((name) => name.endsWith(".py")).map((name) => `server/${name}`);
  if (imageSource.kind === "dockerfile") files.unshift(imageSource.dockerfile);
  return files.map((file) => fetchIn(root, file)).find(Boolean);
}
