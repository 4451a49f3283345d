import { posix } from "node:path";
import { isSecretFileName } from "../../package/files/secret-files.js";
import { findSecrets, type SecretSighting } from "../../support/secrets.js";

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
