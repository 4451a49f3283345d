import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { kindOf, resolveInside, unlessUnreadable } from "../../../package/files/read.js";
import { isTask } from "../../../package/manifest/manifest.js";
import type { Package } from "../../../package/package.js";
import type { Finding } from "../../../support/finding.js";
import { declaredManifest, defineCheck, fail, pass, passUnless } from "../../check.js";
import { findDatasetFetch } from "../../pinning/dataset-fetch.js";
import { hasCommit, hasMovingWord, isCommit } from "../../pinning/versions.js";

function isFixedVersion(version: string): boolean {
  const revision = version.split("@").at(-1) ?? "";
  if (isCommit(revision) || hasCommit(revision)) return true;
  // A digit in a name, as in `gsm8k`, is no version.
  const isNumbered = /(?:^|[-_:/ ])[vr]?\d+(?:$|[-_.+T ])/i.test(revision) || /^sha\d*[-:]/.test(revision);
  return isNumbered && !hasMovingWord(revision) && !/^[~^]|[*<>]|\.x$|^refs\/heads\//i.test(revision);
}

/** A bare name such as `gpt-4o` is an alias that its maker moves. */
const isFixedModel = (model: string): boolean =>
  model.includes("@")
    ? isFixedVersion(model)
    : /\d{4}-?\d\d-?\d\d|[-:]\d{3,4}$|[-:]v\d+[.:]\d|[0-9a-f]{40}/.test(model);

/** Holds a version of the form `FILE@sha256:DIGEST` to that file. A name that is no file of the package is a remote one. */
async function changedData({ root, placeOf }: Package, version: string): Promise<Finding[]> {
  const [, file, pinned] = /^(.+)@sha256:([0-9a-f]{64})$/i.exec(version) ?? [];
  if (
    !file ||
    unlessUnreadable(
      () => kindOf(root, file),
      () => undefined,
    ) !== "file"
  )
    return [];
  const hash = createHash("sha256");
  await pipeline(createReadStream(resolveInside(root, file) as string), hash);
  const digest = hash.digest("hex");
  if (digest === pinned?.toLowerCase()) return [];
  return [
    {
      code: "pinning.data_changed",
      at: placeOf("task_distribution.dataset_version"),
      message: `${file} has changed, but dataset_version has not`,
      fix: `Restore the file, or write dataset_version: ${file}@sha256:${digest}`,
    },
  ];
}

export const taskDistributionPinning = defineCheck({
  id: "static.task_distribution_pinning",
  appliesTo: (manifest, source) =>
    isTask(manifest) ||
    manifest.task_distribution !== null ||
    manifest.capabilities.task_api ||
    Object.keys(manifest.capabilities.declared_task_count ?? {}).length > 0 ||
    findDatasetFetch(source) !== undefined,
  async run(context) {
    const manifest = declaredManifest(context);
    const { placeOf } = context.package;
    if (isTask(manifest) && !manifest.task_distribution) return pass("The package's own files hold its one task.");
    const { generator_seed = null, dataset_version = null, generator_model = null } = manifest.task_distribution ?? {};
    const measured = { generator_seed, dataset_version, generator_model };
    const pins = Object.entries(measured).filter(([, value]) => value !== null);
    const fetch = dataset_version === null ? findDatasetFetch(context.package) : undefined;
    if (fetch) {
      const fix = "Fetch one revision of it, and give that under task_distribution.dataset_version.";
      return fail(
        { code: "pinning.dataset", at: fetch, message: "a data set is fetched, but task_distribution pins none", fix },
        measured,
      );
    }
    if (pins.length === 0) {
      const declares = manifest.capabilities.task_api ? "capabilities.task_api" : "capabilities.declared_task_count";
      const at = placeOf(manifest.task_distribution ? "task_distribution" : declares);
      const fix =
        "Under task_distribution, give generator_seed for generated tasks, or dataset_version for a list of them.";
      return fail(
        { code: "pinning.tasks", at, message: "tasks are declared, but task_distribution pins nothing", fix },
        measured,
      );
    }
    const findings = await changedData(context.package, dataset_version ?? "");
    if (dataset_version !== null && !isFixedVersion(dataset_version)) {
      findings.push({
        code: "pinning.dataset",
        at: placeOf("task_distribution.dataset_version"),
        message: `dataset_version ${JSON.stringify(dataset_version)} is not fixed, so the tasks can change`,
        fix: "Give a commit, a checksum or a numbered release.",
      });
    }
    // Once its output is a fixed data set, the model only says where that came from.
    if (
      generator_model !== null &&
      (dataset_version === null ? !isFixedModel(generator_model) : hasMovingWord(generator_model))
    ) {
      findings.push({
        code: "pinning.model",
        at: placeOf("task_distribution.generator_model"),
        message: `generator_model ${JSON.stringify(generator_model)} is not fixed, so the model can change`,
        fix: "Name a dated snapshot, or add `@` and a commit.",
      });
    }
    return passUnless(findings, `The tasks are pinned by ${pins.map((pin) => pin.join(" ")).join(" and ")}.`, measured);
  },
});
