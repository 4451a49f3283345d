const ID_OR_TIME = new RegExp(
  [
    // A UUID, whole or cut short.
    /\b[0-9a-f]{8}-[0-9a-f]{3,4}(?:-[0-9a-f]{1,12}){0,3}\b/,
    /\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?/,
    /\b\d\d:\d\d:\d\d(?:\.\d+)?/,
    // Seconds or milliseconds since 1970.
    /\b[12]\d{9}(?:\d{3})?(?:\.\d+)?\b/,
    /(?<![0-9a-z])(?=[0-9]*[a-f])(?=[a-f]*\d)[0-9a-f]{8,64}(?![0-9a-z])/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gi",
);

/** A text without what has the form of a made-up id or a reading of the clock. */
export const withoutIds = (text: string): string => text.replace(ID_OR_TIME, "#");

/** The same, where ids are known to stand. One short id in forty has no letter, and looks like a number. */
export const withoutKnownIds = (text: string): string =>
  withoutIds(text).replace(/(?<![0-9a-z.])[0-9a-f]{8,64}(?![0-9a-z])/gi, "#");

/** A text without any number, or any word that may be a reference: one with a digit, or a run of capitals. */
export const withoutCodes = (text: string): string =>
  withoutIds(text).replace(/[\w.#]*[\d#][\w.#]*|\b[A-Z]{5,}\b\.?/g, "#");
