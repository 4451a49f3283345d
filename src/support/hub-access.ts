import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { codeOf, OpenEnvError, UsageError } from "./errors.js";
import { decodeText } from "./text.js";

type Variables = Record<string, string | undefined>;

export interface HubToken {
  value: string;
  /** Where it was found: a variable's name or a file's path. */
  source: string;
  /** Whether `hf auth login` saved it. */
  isSaved?: boolean;
}

/** The Hub's base address, with no final `/`. `HF_ENDPOINT` replaces it. */
export function hubEndpoint(env: Variables = process.env): string {
  const endpoint = env.HF_ENDPOINT?.trim() || "https://huggingface.co";
  if (!/^https?:\/\//.test(endpoint) || !URL.canParse(endpoint)) {
    throw new UsageError("HF_ENDPOINT is not an http or https address.", "Write it as https://HOST, or unset it.");
  }
  return endpoint.replace(/\/+$/, "");
}

function tokenPath(env: Variables): string {
  const home = env.HF_HOME || join(env.XDG_CACHE_HOME || join(homedir(), ".cache"), "huggingface");
  return (env.HF_TOKEN_PATH || join(home, "token")).replace(/^~(?=[\\/])/, () => homedir());
}

function readTokenFile(path: string): string | undefined {
  try {
    return decodeText(readFileSync(path)).text;
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    throw new OpenEnvError(`The Hugging Face token file ${path} cannot be read.`, {
      fix: "Run `hf auth login` again, or set HF_TOKEN.",
      cause: error,
    });
  }
}

/** The user's token, looked for where the Hub's own tools look; undefined if there is none. */
export function findHubToken(env: Variables = process.env): HubToken | undefined {
  const variable = ["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"].find((name) => env[name]?.trim());
  const source = variable ?? tokenPath(env);
  const value = (variable ? env[variable] : readTokenFile(source))?.trim();
  if (!value) return undefined;
  // A header that cannot be sent would be quoted, token and all, in the error.
  if (!/^hf_[\x21-\x7e]+$/.test(value)) {
    throw new OpenEnvError(`${source} does not hold a Hugging Face token: one word that starts with "hf_".`, {
      fix: `Copy a token from ${hubEndpoint(env)}/settings/tokens, without quotes.`,
    });
  }
  return { value, source, isSaved: !variable };
}

export function requireHubToken(env: Variables = process.env): HubToken {
  const token = findHubToken(env);
  if (token) return token;
  throw new OpenEnvError("No Hugging Face token was found.", {
    fix: `Set HF_TOKEN to a token with write access (${hubEndpoint(env)}/settings/tokens), or run \`hf auth login\`.`,
  });
}
