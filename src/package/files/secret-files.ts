// Secrets that a file's name gives away. Paths use `/`.

import { readFileSync } from "node:fs";
import { join, posix } from "node:path";
import type { Finding } from "../../support/finding.js";
import { findSecrets, type SecretSighting } from "../../support/secrets.js";

const CREDENTIAL_FILE =
  /(?:^|\/)(?:\.env(?:\.[^/]+)?|\.envrc|[._]netrc|\.pypirc|\.git-credentials|\.pgpass|id_(?:rsa|dsa|ecdsa|ed25519)|\.aws\/credentials|\.docker\/config\.json|\.kube\/config|huggingface\/(?:token|stored_tokens))$/;
const SAMPLE_FILE = /\.(?:example|sample|template|dist|defaults?)$/;

/** The reference's guesses. They take in harmless files too, such as public certificates. */
const SUSPECT_NAMES = [
  /^\.(env(\..*)?|netrc)$/i,
  /_secrets?\./i,
  /^id_(rsa|ed25519|ecdsa($|\.))/i,
  /^(credentials(\.json)?|secret|secrets(\.(json|toml|ya?ml))?)$/i,
  /\.(pem|key|p12|pfx)$/i,
];

/** Whether a file's purpose is to hold credentials. That of `.env.example` is not. */
export const isSecretFileName = (path: string): boolean => CREDENTIAL_FILE.test(path) && !SAMPLE_FILE.test(path);

/** Whether a file or folder holds credentials, or is only named as if it might. */
export function isLikelySecret(path: string): boolean {
  const name = path.slice(path.lastIndexOf("/") + 1);
  return isSecretFileName(path) || SUSPECT_NAMES.some((pattern) => pattern.test(name));
}

const CREDENTIAL_SETTING = /^[^#=\n]{0,80}(?:KEY|TOKEN|SECRET|PASSW(?:OR)?D)[ \t]*=[ \t]*["']?([^\s"'$<]{8,})/im;
const PLACEHOLDER = /example|your|here|change|dummy|xxx|\.\.\./i;

/** The first secret in a file, judged by its contents and by its name. */
export function secretIn(path: string, bytes: Buffer): SecretSighting | undefined {
  if (bytes.subarray(0, 1024).includes(0)) return undefined;
  const text = bytes.toString("latin1");
  const [sighting] = findSecrets(text);
  if (sighting || !isSecretFileName(path) || !text.trim()) return sighting;
  if (!posix.basename(path).startsWith(".env")) return { kind: "credentials", line: 1 };
  // Many `.env` files hold only settings such as a port.
  const setting = CREDENTIAL_SETTING.exec(text);
  if (!setting || PLACEHOLDER.test(setting[1] ?? "")) return undefined;
  return { kind: "a password or key", line: text.slice(0, setting.index).split("\n").length };
}
const MAX_SECRET_FILE_BYTES = 64 * 1024;

/** The secrets in those of a folder's files that are named as if they held one. */
export function credentialsIn(folder: string, files: { path: string; size: number }[]): Finding[] {
  return files
    .filter(({ path, size }) => size <= MAX_SECRET_FILE_BYTES && isLikelySecret(path))
    .flatMap(({ path }) => {
      const secret = secretIn(path, readFileSync(join(folder, path)));
      return secret ? { at: { file: path, line: secret.line }, message: `holds ${secret.kind}` } : [];
    });
}
