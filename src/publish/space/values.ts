import { readFileSync } from "node:fs";
import { VARIABLE_NAME, VARIABLE_NAME_RULE } from "../../package/served/variables.js";
import { codeOf, messageOf, UsageError } from "../../support/errors.js";
import { findSecrets } from "../../support/secrets.js";
import { decodeText } from "../../support/text.js";
import type { SpaceSettings } from "../options.js";

export interface SpaceValues {
  variables: Record<string, string>;
  secrets: Record<string, string>;
}

/** A blank line, a comment, or a name and a value: in double quotes, in single quotes or bare. */
const ENTRY =
  /[ \t]*(?:(?:export[ \t]+)?([A-Za-z]\w*)[ \t]*=(?:[ \t]*"((?:[^"\\]|\\[\s\S])*)"[ \t]*(?:#.*)?|[ \t]*'([^']*)'[ \t]*(?:#.*)?|(?![ \t]*["'])([^\n]*))|#.*)?(?:\n|$)/y;

/** Reads `KEY=VALUE` lines as in a `.env` file. An error names the line, and never shows it. */
export function parseSecretsFile(text: string, file: string): Record<string, string> {
  const secrets: Record<string, string> = {};
  for (let position = 0; position < text.length; position = ENTRY.lastIndex) {
    ENTRY.lastIndex = position;
    const entry = ENTRY.exec(text);
    const place = (): string => `${file}:${text.slice(0, position).split("\n").length}`;
    if (!entry) throw new UsageError(`${place()} is not KEY=VALUE, or leaves a quote open.`, VARIABLE_NAME_RULE);
    const [, name, doubleQuoted, singleQuoted, bare = ""] = entry;
    if (/^\s*[“”„‘’]/.test(bare)) {
      throw new UsageError(
        `${place()} has curly quotes, which would become part of the secret.`,
        "Write straight ones.",
      );
    }
    const unescaped = doubleQuoted?.replace(/\\([n"\\])/g, (_, escaped) => (escaped === "n" ? "\n" : escaped));
    if (name) secrets[name] = unescaped ?? singleQuoted ?? bare.replace(/\s#.*/, "").trim();
  }
  return secrets;
}

function readSecretsFile(file: string): Record<string, string> {
  let text: string;
  try {
    text = decodeText(readFileSync(file)).text;
  } catch (error) {
    const cause = codeOf(error) === "ENOENT" ? "there is no such file" : messageOf(error);
    throw new UsageError(`--secrets-file ${file}: ${cause}.`, "Name a UTF-8 file of KEY=VALUE lines.");
  }
  return parseSecretsFile(text, file);
}

/** The variables and secrets that the options give, once they are known to be ones that the Hub takes. */
export function readValues({ variables = {}, secrets: given, secretsFile }: SpaceSettings): SpaceValues {
  const secrets = { ...(secretsFile === undefined ? {} : readSecretsFile(secretsFile)), ...given };
  // A secret's bad name may be its value, given in the wrong place.
  if (!Object.keys(secrets).every((name) => VARIABLE_NAME.test(name))) {
    throw new UsageError("A secret has a name that the Hub does not accept.", VARIABLE_NAME_RULE);
  }
  for (const [name, value] of Object.entries(variables)) {
    if (!VARIABLE_NAME.test(name))
      throw new UsageError(`The Hub does not accept the variable name ${name}.`, VARIABLE_NAME_RULE);
    if (Object.hasOwn(secrets, name)) throw new UsageError(`${name} is both a variable and a secret.`, "Keep one.");
    const [secret] = findSecrets(`${name}=${value}`);
    if (secret) {
      throw new UsageError(`The variable ${name} holds ${secret.kind}, and variables are public.`, "Use --secret.");
    }
  }
  return { variables, secrets };
}
