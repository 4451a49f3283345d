import { accessSync, constants, statSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "../../support/errors.js";
import { diskFull } from "../../support/faults.js";
import { writeFileAtomically } from "../../support/files.js";
import { ValidationSetupError } from "../policy.js";
import type { Assessment } from "./assessment.js";
import { assertReplaceable, bundlePathFor, writeBundle } from "./bundle.js";
import { type Format, type RenderOptions, render } from "./formats.js";

/** Where a run's results go. */
export interface Outputs {
  stdout: Format;
  files: { path: string; format: Format }[];
  bundle: string | undefined;
}

const BY_EXTENSION: [RegExp, Format][] = [
  [/\.sarif(\.json)?$/i, "sarif"],
  [/\.xml$/i, "junit"],
  [/\.md$/i, "markdown"],
  [/\.html?$/i, "html"],
];

const formatOf = (path: string): Format => BY_EXTENSION.find(([pattern]) => pattern.test(path))?.[1] ?? "json";

function statsOf(path: string): ReturnType<typeof statSync> {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

function assertWritable(path: string): void {
  const existing = statsOf(path);
  if (!path || /[\\/]$/.test(path) || existing?.isDirectory()) {
    throw new ValidationSetupError(`--output "${path}" does not name a file.`, "Give a file, such as report.json.");
  }
  if (!statsOf(dirname(path))?.isDirectory()) {
    const message = `The report's output directory ${dirname(path)} does not exist.`;
    throw new ValidationSetupError(message, "Create it, or give --output another path.");
  }
  try {
    accessSync(existing && !existing.isFile() ? path : dirname(path), constants.W_OK);
  } catch {
    throw new ValidationSetupError(`${path} cannot be written.`, "Give --output a path in a folder of your own.");
  }
}

/** Decides each file's format, and refuses before any work what could not be written after it. */
export async function planOutputs(format: Format, paths: string[], withBundle: boolean): Promise<Outputs> {
  paths.forEach(assertWritable);
  const toFile = paths.length === 1 && BY_EXTENSION.some(([, fileFormat]) => fileFormat === format);
  const files = paths.map((path) => ({
    path,
    format: toFile || (paths.length === 1 && format === "json") ? format : formatOf(path),
  }));
  // Nothing can go beside a device or a pipe.
  const beside = paths.find((path) => !/^\/(dev\/(std|fd\/)|proc\/)/.test(path) && (statsOf(path)?.isFile() ?? true));
  const bundle = withBundle && beside !== undefined ? bundlePathFor(beside) : undefined;
  if (bundle !== undefined && paths.includes(bundle)) {
    throw new ValidationSetupError(`${bundle} is where the artifacts go.`, "Give --output another name.");
  }
  if (bundle !== undefined) await assertReplaceable(bundle);
  return { stdout: toFile ? "text" : format, files, bundle };
}

export async function writeOutputs(
  { files, bundle }: Outputs,
  assessments: Assessment[],
  options: RenderOptions,
): Promise<void> {
  try {
    for (const { path, format } of files) {
      await writeFileAtomically(path, `${await render(format, assessments, options)}\n`);
    }
    if (bundle !== undefined) await writeBundle(bundle, assessments, options.many);
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new ValidationSetupError(
      `The report was not saved: ${messageOf(diskFull(error) ?? error)}`,
      "Give --output another path.",
    );
  }
}
