import { type Command, type CommandArgument, forEachChild, type If, parse, type SyntaxNode } from "unbash";

/** One simple command of a shell script, with quotes taken off and known variables filled in. */
export interface ShellCommand {
  /** What only the running shell could know, such as `$(uname -m)`, stays in a word as `$…`. */
  words: string[];
  /** Counted from 0. */
  line: number;
  /** The file that `>` or `>>` names. */
  output?: string | undefined;
  heredoc?: { text: string; line: number } | undefined;
}

export type Variables = Map<string, string>;

export interface ShellVisitor {
  /** Assignments are written here. */
  variables: Variables;
  exists(path: string): boolean;
  run(command: ShellCommand): void;
}

/** What lies beyond is an installer's payload. */
const MAX_SCRIPT_LENGTH = 256 * 1024;
const MAX_DEPTH = 100;
const MAX_WORD_LENGTH = 8192;
/** Where an unquoted variable's value is split into words. */
const BREAK = "\0";
const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;
const FILE_TEST = /^(?:\[\[?|test) (! )?-[fse] ([^\s$]*\w\.\w+)(?: \]\]?)?$/;

function expand(node: SyntaxNode, variables: Variables, isQuoted: boolean): string {
  const join = (parts: readonly SyntaxNode[], quoted = isQuoted): string =>
    parts.reduce((text, part) => (text + expand(part, variables, quoted)).slice(0, MAX_WORD_LENGTH), "");
  if (node.type === "Word") return node.parts ? join(node.parts) : node.value;
  if (node.type === "DoubleQuoted") return join(node.parts, true);
  if (node.type === "Assignment") return `${node.name}=${join([node.value], true)}`;
  if (node.type === "CommandExpansion" || node.type === "ProcessSubstitution") return "$(…)";
  if (node.type === "SimpleExpansion" || node.type === "ParameterExpansion") {
    const [, name = "", fallback] = /^\$\{?([A-Za-z_]\w*)(?::?[-=]([^{}]*))?\}?$/.exec(node.text) ?? [];
    const value = (variables.get(name) || undefined) ?? fallback ?? variables.get(name);
    return (isQuoted ? value : value?.replace(/\s+/g, BREAK)) ?? node.text;
  }
  return "value" in node && typeof node.value === "string" ? node.value : "text" in node ? node.text : "";
}

function wordsOf(word: CommandArgument, variables: Variables): string[] {
  const words = expand(word, variables, false).split(BREAK);
  return words.filter((one) => one || (words.length === 1 && /["']/.test(word.text)));
}

/**
 * Hands over the simple commands of a script in the order they run, those inside `$(…)` included. It follows
 * `if [ -f FILE ]`, with which Dockerfiles choose between lockfiles. Any other branch may be taken.
 */
export function walkShell(script: string, { variables, exists, run }: ShellVisitor): void {
  // A Dockerfile's line goes on past blanks after its backslash, and inside single quotes.
  const source = script
    .slice(0, MAX_SCRIPT_LENGTH)
    .replaceAll("\r", "")
    .replace(/\\[ \t]+\n/g, "\\\n");
  let line = 0;
  const lineAt = Uint32Array.from(source.split(""), (character) => (character === "\n" ? line++ : line));
  const words = (word: CommandArgument): string[] => wordsOf(word, variables).map((one) => one.replaceAll("\\\n", ""));

  function runCommand(node: Command, position: number): void {
    const command: ShellCommand = {
      words: [...node.prefix.filter((one) => one.type === "Assignment"), node.name ?? [], node.args]
        .flat()
        .flatMap(words),
      line: lineAt[position] ?? line,
    };
    for (const one of node.redirects) {
      const isOutput = /^>>?$/.test(one.operator) && (!one.descriptor || source[one.pos] === "1");
      if (one.type === "HereDoc") command.heredoc = { text: one.body.text, line: lineAt[one.body.pos] ?? line };
      else if (isOutput && one.target) command.output = words(one.target).join(" ");
    }
    const settings = command.words.slice(command.words[0] === "export" ? 1 : 0).map((word) => ASSIGNMENT.exec(word));
    if (settings.every(Boolean)) for (const setting of settings) variables.set(setting?.[1] ?? "", setting?.[2] ?? "");
    if (command.words.length > 0) run(command);
  }

  function conditionOf({ commands: [test, ...more] }: If["clause"]): boolean | undefined {
    if (!test || more.length > 0) return undefined;
    const { command } = test;
    const text =
      command.type === "Command" && command.name
        ? [command.name, ...command.args].flatMap(words).join(" ")
        : source.slice(command.pos, command.end).replaceAll(/["']/g, "");
    const [, not, path] = FILE_TEST.exec(text) ?? [];
    return path === undefined ? undefined : exists(path) !== Boolean(not);
  }

  /** `anchor` is where escaped backticks begin: the positions inside them count in a text of their own. */
  function visit(node: SyntaxNode, depth: number, anchor?: number): void {
    if (depth > MAX_DEPTH) return;
    const hasOwnText = node.type === "CommandExpansion" && node.script?.source !== undefined;
    const enter = (child: SyntaxNode): void => visit(child, depth + 1, anchor ?? (hasOwnText ? node.pos : undefined));
    if (node.type === "If") {
      for (const branch of [node, ...node.elif]) {
        enter(branch.clause);
        const condition = conditionOf(branch.clause);
        if (condition !== false) enter(branch.then);
        if (condition) return;
      }
      if (node.else) enter(node.else);
      return;
    }
    // A here-document is run by the command that reads it, if at all.
    if (node.type !== "HereDoc") forEachChild(node, enter);
    if (node.type === "Command") runCommand(node, anchor ?? node.pos);
  }

  visit(parse(source), 0);
}
