import { createTwoFilesPatch, diffArrays, FILE_HEADERS_ONLY } from "diff";
import { readBytes, readText } from "../package/files/read.js";
import type { Finding } from "../support/finding.js";
import { type DecodedText, encodeText } from "../support/text.js";

const MAX_FILE_BYTES = 16 * 1024 * 1024;
/** Past this many changed lines, a file counts as rewritten. */
const MAX_EDITS = 2000;

/** One file as it is and as it would be. */
export interface Change {
  /** Relative to the package, with `/`. */
  path: string;
  /** Undefined for a new file. */
  before: Buffer | undefined;
  after: Buffer;
  /** In unified format, with `\n` line ends. */
  diff: string;
  /** What the change does, such as "add the OCI labels". */
  reasons: string[];
}

interface Edit {
  original: DecodedText | undefined;
  before: Buffer | undefined;
  text: string;
  reasons: string[];
}

/** The edited text as the file was saved. Where line ends are mixed, each line that stays keeps its own. */
function saved({ original, before, text }: Edit): Buffer {
  if (!original || !before) return Buffer.from(text);
  const ends = new TextDecoder(original.encoding).decode(before).match(/\r\n?|\n/g) ?? [];
  const linesOf = (whole: string): string[] => whole.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const isMixed = ends.some((end) => end !== original.lineEnd);
  const parts = isMixed && diffArrays(linesOf(original.text), linesOf(text), { maxEditLength: MAX_EDITS });
  if (!parts) return encodeText({ ...original, text });
  let position = 0;
  const lines = parts.flatMap(({ value, added, removed }) => {
    if (removed) position += value.length;
    return removed
      ? []
      : value.map((line) => line.replace("\n", (added ? undefined : ends[position++]) ?? original.lineEnd));
  });
  return encodeText({ ...original, text: lines.join(""), lineEnd: "\n" });
}

function diffOf(path: string, { original, text }: Edit): string {
  const [from, to] = [original ? `a/${path}` : "/dev/null", `b/${path}`];
  const options = { context: 3, headerOptions: FILE_HEADERS_ONLY, maxEditLength: original ? MAX_EDITS : Infinity };
  return (
    createTwoFilesPatch(from, to, original?.text ?? "", text, undefined, undefined, options) ??
    `Files ${from} and ${to} differ\n`
  );
}

/** Edits to a package's text files, held in memory. Texts have `\n` line ends. */
export class Draft {
  /** What could not be fixed, and what is left to the author. */
  readonly notes: Finding[] = [];
  private readonly edits = new Map<string, Edit>();

  constructor(private readonly root: string) {}

  private open(path: string): Edit {
    let edit = this.edits.get(path);
    if (!edit) {
      const original = readText(this.root, path, MAX_FILE_BYTES);
      edit = { original, before: readBytes(this.root, path, MAX_FILE_BYTES), text: original?.text ?? "", reasons: [] };
      this.edits.set(path, edit);
    }
    return edit;
  }

  /** Empty for a file that is not there. Throws `UnreadableFile`. */
  read(path: string): string {
    return this.open(path).text;
  }

  write(path: string, text: string, reason: string): void {
    const edit = this.open(path);
    if (text === edit.text) return;
    edit.text = text;
    if (!edit.reasons.includes(reason)) edit.reasons.push(reason);
  }

  changes(): Change[] {
    return [...this.edits]
      .filter(([, { reasons }]) => reasons.length > 0)
      .map(([path, edit]) => ({
        path,
        before: edit.before,
        after: saved(edit),
        diff: diffOf(path, edit),
        reasons: edit.reasons,
      }));
  }
}

/** Adds lines to the end of a text, a blank line apart from it. */
export const appended = (text: string, lines: string): string =>
  text.trim() ? `${text}${text.endsWith("\n\n") ? "" : text.endsWith("\n") ? "\n" : "\n\n"}${lines}` : lines;
