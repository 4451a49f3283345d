import { accessSync, constants, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { messageOf } from "../../support/errors.js";
import { diskFull } from "../../support/faults.js";
import { writeFileAtomically } from "../../support/files.js";
import { ValidationSetupError } from "../policy.js";
import type { Assessment } from "./assessment.js";
import { assertReplaceable, bundlePathFor, writeBundle } from "./bundle.js";
import { type Format, render } from "./formats.js";
import type { RenderOptions } from "./options.js";
import { usableTargets } from "./summary.js";

/** Where a run's results go. */
export interface Outputs {
  stdout: Format;
  files: { path: string; format: Format }[];
  bundle: string | undefined;
  /** The file for the list of usable targets. */
  usable: string | undefined;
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

function assertWritable(flag: string, path: string): void {
  const existing = statsOf(path);
  if (!path || /[\\/]$/.test(path) || existing?.isDirectory()) {
    throw new ValidationSetupError(
      `${flag} "${path}" does not name a file.`,
      "Give the path of a file, not of a folder.",
    );
  }
  if (!statsOf(dirname(path))?.isDirectory()) {
    const message = `The report's output directory ${dirname(path)} does not exist.`;
    throw new ValidationSetupError(message, `Create it, or give ${flag} another path.`);
  }
  try {
    accessSync(existing && !existing.isFile() ? path : dirname(path), constants.W_OK);
  } catch {
    throw new ValidationSetupError(`${path} cannot be written.`, `Give ${flag} a path in a folder of your own.`);
  }
}

/** Decides each file's format, and refuses before any work what could not be written after it. */
export async function planOutputs(
  format: Format,
  paths: string[],
  withBundle: boolean,
  usable?: string,
): Promise<Outputs> {
  for (const path of paths) assertWritable("--output", path);
  if (usable !== undefined) assertWritable("--usable", usable);
  if (usable !== undefined && paths.some((path) => resolve(path) === resolve(usable))) {
    throw new ValidationSetupError(`--output and --usable both name ${usable}.`, "Give each a file of its own.");
  }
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
  return { stdout: toFile ? "text" : format, files, bundle, usable };
}

export async function writeOutputs(
  { files, bundle, usable }: Outputs,
  assessments: Assessment[],
  options: RenderOptions,
): Promise<void> {
  try {
    for (const { path, format } of files) {
      await writeFileAtomically(path, `${await render(format, assessments, options)}\n`);
    }
    if (usable !== undefined) {
      // A name with a line break would read as two other targets.
      const targets = usableTargets(assessments, options.strict).targets.filter((target) => !/[\r\n]/.test(target));
      await writeFileAtomically(usable, targets.map((target) => `${target}\n`).join(""));
    }
    if (bundle !== undefined) await writeBundle(bundle, assessments, options.many);
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new ValidationSetupError(
      `The report was not saved: ${messageOf(diskFull(error) ?? error)}`,
      "Save it to another path.",
    );
  }
}
