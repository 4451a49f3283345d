/** One simple command of a shell script, with quotes taken off and known variables filled in. */
export interface ShellCommand {
  /** What only the running shell could know, such as `$(uname -m)`, stays in a word as `$…`. */
  words: string[];
  /** Counted from 0. */
  line: number;
  /** The file that `>` or `>>` names. */
  output?: string;
  heredoc?: { text: string; line: number };
}

export type Variables = Map<string, string>;

const MAX_NESTING = 16;
const MAX_WORD_LENGTH = 8192;
const OPERATOR = /&&|\|\||[;&|()\n]/y;
const REDIRECTION = /\d?(?:<<<|<<-?|[<>]&|&>>?|>>|[<>](?!\())[ \t]*/y;
const VARIABLE = /\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(?::?[-=]([^{}]*))?\}|\{[^{}]*\})/y;
const BLANK = /(?:[ \t\r]|\\[ \t]*\n)+|#[^\n]*/y;
const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;

class Scanner {
  readonly commands: ShellCommand[] = [];
  private position = 0;
  private line = 0;

  constructor(
    private readonly text: string,
    private readonly variables: Variables,
  ) {}

  private advance(count: number): string {
    const passed = this.text.slice(this.position, this.position + count);
    this.position += count;
    if (passed.includes("\n")) this.line += passed.split("\n").length - 1;
    return passed;
  }

  private take(pattern: RegExp): RegExpExecArray | undefined {
    pattern.lastIndex = this.position;
    const match = pattern.exec(this.text) ?? undefined;
    if (match) this.advance(match[0].length);
    return match;
  }

  /** Reads commands up to `closer`, which ends a substitution, or to the end. */
  readList(closer?: string, depth = 0): void {
    let command: ShellCommand = { words: [], line: this.line };
    let awaited: [command: ShellCommand, delimiter: string][] = [];
    let open = 0;
    while (this.position < this.text.length) {
      if (this.take(BLANK)) continue;
      if (this.text[this.position] === closer && (open === 0 || closer === "`")) break;
      const redirection = this.take(REDIRECTION)?.[0].trim();
      if (redirection) {
        const target = this.readWord(closer, depth).join(" ");
        if (/^<<-?$/.test(redirection)) awaited.push([command, target]);
        else if (/^1?>>?$/.test(redirection)) command.output = target;
        continue;
      }
      const operator = this.take(OPERATOR)?.[0];
      if (!operator) {
        if (command.words.length === 0) command.line = this.line;
        command.words.push(...this.readWord(closer, depth));
        continue;
      }
      if (operator === "(") open++;
      if (operator === ")" && open > 0) open--;
      if (operator === "\n") {
        for (const [reader, delimiter] of awaited) reader.heredoc = this.readHeredoc(delimiter);
        awaited = [];
        // A line may end in `&&` or `|`.
        if (command.words.length === 0) continue;
      }
      this.finish(command);
      command = { words: [], line: this.line };
    }
    this.finish(command);
    this.advance(1);
  }

  private finish(command: ShellCommand): void {
    if (command.words.length === 0) return;
    const settings = command.words.slice(command.words[0] === "export" ? 1 : 0).map((word) => ASSIGNMENT.exec(word));
    if (settings.every(Boolean))
      for (const setting of settings) this.variables.set(setting?.[1] ?? "", setting?.[2] ?? "");
    this.commands.push(command);
  }

  private readHeredoc(delimiter: string): { text: string; line: number } {
    const line = this.line;
    let text = "";
    for (
      let next = this.take(/[^\n]+\n?|\n/y);
      next && next[0].trim() !== delimiter;
      next = this.take(/[^\n]+\n?|\n/y)
    ) {
      text += next[0];
    }
    return { text, line };
  }

  private readSubstitution(depth: number): string | undefined {
    if (depth >= MAX_NESTING) return undefined;
    const opener = this.take(/[$<]\(|`/y)?.[0];
    if (!opener) return undefined;
    this.readList(opener === "`" ? "`" : ")", depth + 1);
    return "$(…)";
  }

  /** One word, or several where an unquoted variable holds blanks. */
  private readWord(closer: string | undefined, depth: number): string[] {
    const words: string[] = [];
    let word: string | undefined;
    let quoted = false;
    const append = (text: string): void => {
      word = ((word ?? "") + text).slice(0, MAX_WORD_LENGTH);
    };
    const start = this.position;
    while (this.position < this.text.length) {
      const character = this.text[this.position] ?? "";
      if (!quoted && character === closer) break;
      const substitution = this.readSubstitution(depth);
      const variable = substitution ? undefined : this.take(VARIABLE);
      if (substitution) append(substitution);
      else if (variable) {
        const known = this.variables.get(variable[1] ?? variable[2] ?? "");
        const value = (known || undefined) ?? variable[3] ?? known ?? variable[0];
        for (const [index, part] of (quoted || /^\w+=/.test(word ?? "") ? [value] : value.split(/\s+/)).entries()) {
          if (index > 0 && word !== undefined) words.push(word);
          if (index > 0) word = undefined;
          if (part) append(part);
        }
      } else if (!quoted && /[\s;&|()<>]/.test(character) && (this.position > start || /[ \t\n;&|()]/.test(character)))
        break;
      else if (character === '"') {
        quoted = !quoted;
        append(this.advance(1).slice(1));
      } else if (character === "'" && !quoted) append(this.take(/'([^']*)'?/y)?.[1]?.replaceAll("\\\n", "") ?? "");
      else if (character === "\\") {
        if (!this.take(/\\[ \t]*\n/y)) append(this.advance(2).slice(1));
      } else append(this.advance(1));
    }
    return word === undefined ? words : [...words, word];
  }
}

/**
 * The simple commands of a POSIX shell script in the order they run, those inside `$(…)` included.
 * Keywords such as `if` stay as first words. Assignments are written to `variables`.
 */
export function splitShell(script: string, variables: Variables = new Map()): ShellCommand[] {
  const scanner = new Scanner(script, variables);
  scanner.readList();
  return scanner.commands;
}
