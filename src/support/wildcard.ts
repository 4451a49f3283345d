/** Whether the whole text fits a pattern in which `*` is any run of characters and `?` is any one. */
export function fitsWildcard(pattern: string, text: string): boolean {
  // A pattern can come from a package, and a regular expression with many stars takes exponential time.
  let [inPattern, inText, star, starText] = [0, 0, -1, 0];
  while (inText < text.length) {
    if (pattern[inPattern] === "*") [star, starText] = [inPattern++, inText];
    else if (pattern[inPattern] === "?" || pattern[inPattern] === text[inText])
      [inPattern, inText] = [inPattern + 1, inText + 1];
    else if (star < 0) return false;
    else [inPattern, inText] = [star + 1, ++starText];
  }
  return /^\**$/.test(pattern.slice(inPattern));
}
