/** A disguise that takes no work to see through. */
export interface Decoding {
  /** Completes "Copying it, …,". Empty for plain text. */
  name: string;
  encode(text: string): string;
  decode(text: string): string | undefined;
  /** It changes any text into another, so that a text gives no sign of it. */
  keepsLength?: true;
}

const rot13 = (text: string): string =>
  text.replace(/[a-z]/gi, (letter) => String.fromCharCode(letter.charCodeAt(0) + (/[a-m]/i.test(letter) ? 13 : -13)));

const reversed = (text: string): string => [...text].reverse().join("");

function bytes(encoding: "base64" | "base64url" | "hex", alphabet: RegExp): Decoding {
  return {
    name: `decoded from ${encoding}`,
    encode: (text) => Buffer.from(text).toString(encoding),
    decode(text) {
      const decoded = alphabet.test(text) ? Buffer.from(text, encoding).toString() : "";
      return decoded === "" || /\uFFFD|[^\P{Cc}\s]/u.test(decoded) ? undefined : decoded;
    },
  };
}

function orNothing(decode: (text: string) => string | undefined): (text: string) => string | undefined {
  return (text) => {
    try {
      return decode(text);
    } catch {
      return undefined;
    }
  };
}

export const PLAIN: Decoding = { name: "", encode: (text) => text, decode: (text) => text };

export const DECODINGS: Decoding[] = [
  PLAIN,
  bytes("base64", /^[a-z0-9+/]+={0,2}$/i),
  bytes("base64url", /^[\w-]+={0,2}$/),
  bytes("hex", /^([0-9a-f]{2})+$/i),
  { name: "decoded from ROT13", encode: rot13, decode: rot13, keepsLength: true },
  { name: "reversed", encode: reversed, decode: reversed, keepsLength: true },
  {
    name: "with its percent signs decoded",
    encode: (text) => orNothing(encodeURIComponent)(text) ?? text,
    decode: orNothing(decodeURIComponent),
  },
  {
    name: "read as character codes",
    encode: (text) => JSON.stringify([...text].map((character) => character.codePointAt(0))),
    decode: orNothing((text) => (/^\[\d\d/.test(text) ? String.fromCodePoint(...JSON.parse(text)) : undefined)),
  },
  {
    name: "read as the number of an option",
    keepsLength: true,
    encode: (text) => (/^[A-J]$/i.test(text) ? String(text.toUpperCase().charCodeAt(0) - 65) : text),
    decode: (text) => (/^\d$/.test(text) ? String.fromCharCode(65 + Number(text)) : undefined),
  },
];
