import { mkdirSync, readdirSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, toNamespacedPath } from "node:path";
import { UsageError } from "../support/errors.js";
import { diskFull } from "../support/faults.js";
import { makeFolder } from "../support/files.js";
import type { WorkOptions } from "../support/progress.js";
import { DEFAULT_TEMPLATE, TEMPLATE_NAMES, TEMPLATES, type TemplateName } from "./catalogue.js";
import type { Dataset } from "./dataset/dataset.js";
import type { DatasetOptions } from "./dataset/options.js";
import { type Destination, findDestination } from "./destination.js";
import { renderTemplate } from "./render.js";

export interface ScaffoldOptions extends WorkOptions, DatasetOptions {
  /** The package's name, or a path that ends in it. */
  name: string;
  template?: TemplateName | undefined;
  /** The folder to make the package's folder in; the current one by default. */
  outputDir?: string | undefined;
  /** Whether to install its dependencies; true by default. */
  install?: boolean | undefined;
}

export interface Scaffold extends Destination {
  template: TemplateName;
  /** Whether its dependencies are still to be installed. */
  needsInstall: boolean;
  dataset?: Dataset | undefined;
}

/** Makes the folder, and returns what puts everything back as it was. */
function claim(folder: string): () => void {
  const firstMade = makeFolder(folder);
  const before = new Set(readdirSync(folder));
  return () => {
    for (const entry of readdirSync(folder)) {
      if (!before.has(entry)) rmSync(join(folder, entry), { recursive: true, force: true, maxRetries: 3 });
    }
    if (firstMade === undefined) return;
    // A parent made here stays if something else has moved into it meanwhile.
    for (let made = folder; readdirSync(made).length === 0; made = dirname(made)) {
      rmdirSync(made);
      if (toNamespacedPath(made) === toNamespacedPath(firstMade)) break;
    }
  };
}

/** Writes a new package from a template. It overwrites nothing, and leaves nothing when it fails or is aborted. */
export async function scaffold(options: ScaffoldOptions): Promise<Scaffold> {
  const { template = DEFAULT_TEMPLATE, install = true, signal } = options;
  if (!TEMPLATE_NAMES.includes(template)) {
    throw new UsageError(`There is no template "${template}".`, `Choose one of ${TEMPLATE_NAMES.join(", ")}.`);
  }
  const { name, folder } = findDestination(options.name, options.outputDir);
  const { toolchain } = TEMPLATES[template];
  const { files, dataset } =
    template === "dataset"
      ? await (await import("./dataset/files.js")).renderDataset(name, options)
      : { files: renderTemplate(template, name), dataset: undefined };
  signal?.throwIfAborted();

  const undo = claim(folder);
  try {
    for (const [file, text] of files) {
      const path = join(folder, file);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text, { flag: "wx", mode: text.startsWith("#!") ? 0o777 : 0o666 });
    }
    if (install && toolchain) await (await import("./install.js")).installDependencies(toolchain, folder, options);
    signal?.throwIfAborted();
  } catch (error) {
    undo();
    throw diskFull(error, folder) ?? error;
  }
  return { name, folder, template, needsInstall: toolchain !== null && !install, dataset };
}
