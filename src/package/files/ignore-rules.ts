import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { decodeText } from "../../support/text.js";

/** One line of an ignore file, rewritten to apply from the top of the repository. */
interface Rule {
  pattern: string;
  /** Where it is written. */
  mark: string;
}

export const BY_DEFAULT = "the defaults";

/** What never belongs in a deployment. The Hub also refuses `.cache`, and keeps a `.gitattributes` of its own. */
const DEFAULTS = `.git .hg .svn /.gitattributes /.worktrees/ /.validation/ node_modules .venv venv/ .env/ __pycache__
  *.py[co] *.egg-info/ .cache/ .mypy_cache/ .pytest_cache/ .ruff_cache/ .tox/ .ipynb_checkpoints/ .idea/ .vscode/
  .DS_Store Thumbs.db`;

/** The folder for reports and rollouts. Unlike the defaults, this rule gives way to a file that git tracks. */
const OUTPUTS = "/outputs/";

function rulesOf(text: string, folder: string, markAt: (line: number) => string): Rule[] {
  const base = folder.replace(/[\\*?[\]]/g, "\\$&");
  return text.split("\n").flatMap((line, index) => {
    const [, negation, pattern = ""] = /^(!?)(.*)$/s.exec(line) ?? [];
    if (line.startsWith("#") || /^\/?\s*$/.test(pattern)) return [];
    const anchored = pattern.trimEnd().slice(0, -1).includes("/");
    const rooted = base ? `/${base}${anchored ? "" : "**/"}${pattern.replace(/^\//, "")}` : pattern;
    return { pattern: negation + rooted, mark: markAt(index + 1) };
  });
}

/** The text of an ignore file. Git takes any bytes there, so a stray one is no reason to stop. */
export function readIgnoreFile(path: string): string {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return "";
  const bytes = readFileSync(path);
  try {
    return decodeText(bytes).text;
  } catch {
    return bytes.toString().replaceAll("\r\n", "\n");
  }
}

const compile = (rules: Rule[]): Ignore =>
  rules.reduce((matcher, rule) => matcher.add(rule), ignore({ ignorecase: false, allowRelativePaths: true }));

/** The rules of the git repository around a package, and the package's place in it, with a final `/`. */
function enclosingRules(root: string): { prefix: string; rules: Rule[] } | undefined {
  let top = root;
  while (!existsSync(join(top, ".git")) && dirname(top) !== top) top = dirname(top);
  if (!existsSync(join(top, ".git"))) return undefined;
  const rulesIn = (file: string, folder: string): Rule[] => {
    const name = relative(root, join(top, file)).replaceAll(sep, "/");
    return rulesOf(readIgnoreFile(join(top, file)), folder, (line) => `${name}:${line}`);
  };
  const rules = statSync(join(top, ".git")).isDirectory() ? rulesIn(".git/info/exclude", "") : [];
  let prefix = "";
  for (const segment of relative(top, root).split(sep).filter(Boolean)) {
    rules.push(...rulesIn(`${prefix}.gitignore`, prefix));
    prefix += `${segment}/`;
  }
  // Rules that ignore a package as a whole say nothing about its files.
  return prefix && compile(rules).ignores(prefix) ? { prefix: "", rules: [] } : { prefix, rules };
}

/** The reference reads `./a` as `a`, and lets `a/*.csv` reach into subfolders. Such files must stay home here too. */
const widen = (exclude: string): string =>
  exclude
    .split("\n")
    .map((line) => line.trim().replace(/^(!?)\.\//, "$1/"))
    .map((line) => (line.startsWith("!") ? line : line.replace(/(?<=[^*])\/\*(?=[^*/]+$)/, "/**/*")))
    .join("\n");

const markOf = ({ ignored, rule }: ReturnType<Ignore["test"]>): string | undefined =>
  ignored ? (rule?.mark ?? "an ignore rule") : undefined;

/** The ignore rules in force in one folder: git's, then the defaults, then `--exclude`. The last match decides. */
export class IgnoreRules {
  private readonly matcher: Ignore;

  private constructor(
    /** Whether the package lies in a git repository. */
    readonly hasRepository: boolean,
    private readonly prefix: string,
    private readonly git: Ignore,
    private readonly overrides: Ignore,
  ) {
    const outputs = compile(rulesOf(OUTPUTS, prefix, () => BY_DEFAULT));
    this.matcher = compile([]).add(git).add(outputs).add(overrides);
  }

  static around(root: string, exclude = ""): IgnoreRules {
    const repository = enclosingRules(root);
    const { prefix = "", rules = [] } = repository ?? {};
    const overrides = [
      ...rulesOf(DEFAULTS.replace(/\s+/g, "\n"), prefix, () => BY_DEFAULT),
      ...rulesOf(widen(exclude), prefix, (line) => `line ${line} of the --exclude file`),
    ];
    return new IgnoreRules(repository !== undefined, prefix, compile(rules), compile(overrides));
  }

  /** Adds the `.gitignore` of a folder, which is `""` or ends in `/`. */
  with(folder: string, gitignore: string): IgnoreRules {
    const rules = rulesOf(gitignore, this.prefix + folder, (line) => `${folder}.gitignore:${line}`);
    const git = compile([]).add(this.git).add(compile(rules));
    return new IgnoreRules(this.hasRepository, this.prefix, git, this.overrides);
  }

  /** Where the rule that leaves a path out is written; undefined if none does. A folder's path ends in `/`. */
  reasonFor(path: string): string | undefined {
    return markOf(this.matcher.test(this.prefix + path));
  }

  /** What the defaults and `--exclude` alone say of a path: that a rule leaves it out, or that a `!` line asks for it. */
  overrideFor(path: string): { by: string | undefined; isAskedFor: boolean } {
    const result = this.overrides.test(this.prefix + path);
    return { by: markOf(result), isAskedFor: result.unignored };
  }
}
