/** A place in a package. `file` is relative to its root, with `/`; lines and columns count from 1. */
export interface Place {
  file: string;
  line?: number;
  column?: number;
  /** How many characters to underline. */
  length?: number;
  /** The text of that line. Left out where it could hold a secret. */
  excerpt?: string;
}

/** `fault`: proven, and its check fails. `warning`: seen, and may be meant. `note`: worth knowing. */
export type FindingLevel = "fault" | "warning" | "note";

/** One thing that was seen, where, and what to do about it. */
export interface Finding {
  /** Stable, such as `reward.constant`. `openenv explain` takes it. In a report, the default is the check's id. */
  code?: string | undefined;
  /** In a report, the default is `fault` on a row that fails or errs, and `note` on any other. */
  level?: FindingLevel | undefined;
  message: string;
  at?: Place | undefined;
  fix?: string | undefined;
  /** Lines to show as they are, such as the end of a log or a block to paste. */
  detail?: string | undefined;
  /** The figures behind the message, for programs. A finding about tasks names them all in `tasks`. */
  data?: Record<string, unknown> | undefined;
  /** `validate --fix` tries to fix it. The report adds that advice, unless `--fix` has just run. */
  fixable?: boolean | undefined;
  /** The reason of the waiver that made it a note. */
  waived?: string | undefined;
}

export const formatPlace = ({ file, line }: Place): string => (line === undefined ? file : `${file}:${line}`);

export const formatFinding = ({ at, message }: Finding): string => (at ? `${formatPlace(at)}: ${message}` : message);

const MAX_EXCERPT = 400;

/** The place of `length` characters at `offset` in a text with `\n` line ends. */
export function placeInText(file: string, text: string, offset: number, length = 1): Place {
  const start = offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
  const next = text.indexOf("\n", offset);
  const end = next < 0 ? text.length : next;
  let line = 1;
  for (let at = text.indexOf("\n"); at >= 0 && at < start; at = text.indexOf("\n", at + 1)) line++;
  const place = { file, line, column: offset - start + 1, length: Math.max(1, Math.min(length, end - offset)) };
  return end - start > MAX_EXCERPT ? place : { ...place, excerpt: text.slice(start, end) };
}
