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

/** One thing that was seen, where, and what to do about it. */
export interface Finding {
  message: string;
  at?: Place | undefined;
  fix?: string | undefined;
  /** Lines to show as they are, such as the end of a log or a block to paste. */
  detail?: string | undefined;
}

export const formatPlace = ({ file, line }: Place): string => (line === undefined ? file : `${file}:${line}`);

export const formatFinding = ({ at, message }: Finding): string => (at ? `${formatPlace(at)}: ${message}` : message);
