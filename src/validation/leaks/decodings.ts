/** A disguise that takes no work to see through. */
export interface Decoding {
  /** Completes "Copying it, …,". Empty for plain text. */
  name: string;
  encode(text: string): string;
  decode(text: string): string | undefined;
  /** Words by which a task says that undoing it is the work. */
  askedBy?: RegExp;
}

const rot13 = (text: string): string =>
  text.replace(/[a-z]/gi, (letter) => String.fromCharCode(letter.charCodeAt(0) + (/[a-m]/i.test(letter) ? 13 : -13)));

const reversed = (text: string): string => [...text].reverse().join("");

function bytes(encoding: "base64" | "base64url" | "hex", alphabet: RegExp, askedBy: RegExp): Decoding {
  return {
    name: `decoded from ${encoding}`,
    askedBy,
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
  bytes("base64", /^[a-z0-9+/]+={0,2}$/i, /base.?64|\bdecod/i),
  bytes("base64url", /^[\w-]+={0,2}$/, /base.?64|\bdecod/i),
  bytes("hex", /^([0-9a-f]{2})+$/i, /\bhex|\bdecod/i),
  { name: "decoded from ROT13", encode: rot13, decode: rot13, askedBy: /rot.?13|caesar|cipher|\bdecod|\bdecrypt/i },
  { name: "reversed", encode: reversed, decode: reversed, askedBy: /revers|backward|mirror|\bflip|unscrambl/i },
  {
    name: "with its percent signs decoded",
    encode: (text) => orNothing(encodeURIComponent)(text) ?? text,
    decode: orNothing(decodeURIComponent),
    askedBy: /percent.?encod|url.?encod|\bdecod/i,
  },
  {
    name: "read as character codes",
    encode: (text) => JSON.stringify([...text].map((character) => character.codePointAt(0))),
    decode: orNothing((text) => (/^\[\d\d/.test(text) ? String.fromCodePoint(...JSON.parse(text)) : undefined)),
    askedBy: /ascii|code.?point|character code|\bdecod/i,
  },
  {
    name: "read as the number of an option",
    encode: (text) => (/^[A-J]$/i.test(text) ? String(text.toUpperCase().charCodeAt(0) - 65) : text),
    decode: (text) => (/^\d$/.test(text) ? String.fromCharCode(65 + Number(text)) : undefined),
  },
];
