import { existsSync, lstatSync } from "node:fs";
import { join, parse } from "node:path";
import { readTracked, type Tracked } from "./git.js";
import { BY_DEFAULT, IgnoreRules, readIgnoreFile } from "./ignore-rules.js";
import { isSecretFileName } from "./secret-files.js";
import type { Rules } from "./walk.js";

export const AS_CREDENTIALS = "the rule for credential files";
export const AS_REPORT = "the rule for saved reports";

const LOGIN_FOLDER = /(?:^|\/)\.(?:ssh|aws|azure)\//;
const ARTIFACTS = ".artifacts";
const REPORT_EXTENSIONS = [ARTIFACTS, ".json", ".html", ".md", ".xml", ".sarif"];

/** Whether a file's name or folder says that it holds credentials. */
export const isCredentialFile = (path: string): boolean =>
  !path.endsWith("/") && (isSecretFileName(path) || LOGIN_FOLDER.test(path));

const isPythonEnvironment = (folder: string): boolean =>
  existsSync(join(folder, "pyvenv.cfg")) || existsSync(join(folder, "conda-meta"));

/** What `validate --output` wrote into a folder, known by its artifacts. Reports show the oracle's play. */
function savedReports(root: string, folder: string, names: string[]): string[] {
  const holds = (name: string, file: string): boolean => existsSync(join(root, folder, name, file));
  return names
    .filter((name) => name.endsWith(ARTIFACTS) && holds(name, "SHA256SUMS"))
    .flatMap((name) => REPORT_EXTENSIONS.map((extension) => folder + parse(name).name + extension));
}

export interface ShippingOptions {
  /** More rules, in the form of a `.gitignore`. They have the last word. */
  exclude?: string | undefined;
  /** The real path of the file that `--secrets-file` names. */
  secretsFile?: string | undefined;
}

/** The rules for the files of a served package, wherever they go: into an image, or to a Space. */
export function shippingRules(root: string, { exclude, secretsFile }: ShippingOptions) {
  const outermost = IgnoreRules.around(root, exclude);
  let tracked: Tracked | undefined;
  const isTracked = (path: string): boolean => {
    if (outermost.hasRepository) tracked ??= readTracked(root);
    return tracked?.has(path) ?? false;
  };

  const rulesIn = (ignoreRules: IgnoreRules, reports: string[]): Rules => ({
    reasonFor(path) {
      if (secretsFile && join(root, path) === secretsFile) return "--secrets-file";
      const override = ignoreRules.overrideFor(path);
      if (override.by || override.isAskedFor) return override.by;
      if (isCredentialFile(path)) return AS_CREDENTIALS;
      if (reports.includes(path.replace(/\/$/, ""))) return AS_REPORT;
      if (path.endsWith("/") && isPythonEnvironment(join(root, path))) return BY_DEFAULT;
      const by = ignoreRules.reasonFor(path);
      return by && !isTracked(path) ? by : undefined;
    },
    inside(folder, names) {
      const file = join(root, folder, ".gitignore");
      const hasRules = names.includes(".gitignore") && lstatSync(file).isFile();
      const own = hasRules ? ignoreRules.with(folder, readIgnoreFile(file)) : ignoreRules;
      return rulesIn(own, savedReports(root, folder, names));
    },
  });

  return { rules: rulesIn(outermost, []), gitFailure: (): string | undefined => tracked?.failure };
}
