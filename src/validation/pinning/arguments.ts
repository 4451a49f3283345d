export interface Arguments {
  operands: string[];
  has(...flags: string[]): boolean;
  /** The values of a flag under any of its names. */
  values(...flags: string[]): string[];
}

/** Sorts a command's words into flags and operands. `valued` names, between blanks, the flags that take a value. */
export function readArguments(words: string[], valued: string): Arguments {
  const takesValue = new Set(valued.split(/\s+/));
  const flags: [name: string, value?: string | undefined][] = [];
  const operands: string[] = [];
  for (let index = 0; index < words.length; index++) {
    const word = words[index] ?? "";
    if (!/^-./.test(word)) operands.push(word);
    else if (word.startsWith("--")) {
      const [name = word, ...value] = word.split("=");
      flags.push([name, value.length > 0 ? value.join("=") : takesValue.has(name) ? words[++index] : undefined]);
    } else {
      // Short flags can be run together, as in `-fsSLo file` and `-rfile`.
      for (let at = 1; at < word.length; at++) {
        const name = `-${word[at]}`;
        flags.push([name, takesValue.has(name) ? word.slice(at + 1) || words[++index] : undefined]);
        if (takesValue.has(name)) break;
      }
    }
  }
  return {
    operands,
    has: (...names) => flags.some(([name]) => names.includes(name)),
    values: (...names) => flags.flatMap(([name, value]) => (names.includes(name) ? (value ?? []) : [])),
  };
}
