// Secrets that a file's name gives away. Paths use `/`.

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
