export interface RenderOptions {
  /** The folder that paths are shown from. */
  base: string;
  /** Whether several targets were asked for, however many were found. */
  many?: boolean | undefined;
  /** Whether skips and warnings fail the run. */
  strict?: boolean | undefined;
  /** Whether the text shows every row, and every target in full. */
  verbose?: boolean | undefined;
  /** The terminal's width. Without it no line is wrapped. */
  columns?: number | undefined;
}
