/** Shorter values, such as the `EMPTY` that local servers take for a key, turn up in episodes by chance. */
const MIN_SECRET_LENGTH = 12;
const OUR_SECRETS = [
  "OPENAI_API_KEY",
  "ANTHROPIC_API_KEY",
  "ANTHROPIC_AUTH_TOKEN",
  "API_KEY",
  "HF_TOKEN",
  "HUGGING_FACE_HUB_TOKEN",
  "OPENENV_AUTH_TOKEN",
  "NOVITA_API_KEY",
];
const SECRET_NAME = /KEY|TOKEN|SECRET|PASSWORD/i;

export const isOurSecret = (variable: string): boolean => OUR_SECRETS.includes(variable);

/** Takes out of a text the keys that this process holds, and those that it hands to the environment. */
export function redactorFor(handedOn: Record<string, string> = {}): (text: string) => string {
  const secrets = [
    ...OUR_SECRETS.map((name) => process.env[name]),
    ...Object.entries(handedOn).map(([name, value]) => (SECRET_NAME.test(name) ? value : undefined)),
  ]
    .map((value) => value?.trim() ?? "")
    .filter(({ length }) => length >= MIN_SECRET_LENGTH)
    .sort((a, b) => b.length - a.length);
  return (text) => secrets.reduce((rest, secret) => rest.replaceAll(secret, "[redacted]"), text);
}
