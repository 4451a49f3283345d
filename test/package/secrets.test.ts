import { generateKeyPairSync } from "node:crypto";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { isSecretFileName } from "../../src/package/files/secret-files.js";
import { ALLOW_MARK, findSecrets, redactSecrets } from "../../src/support/secrets.js";

const random = (length) => "Zk3Qw9Lm2Vb7Tn5Rc8Hd4Jf6Gs1Py0".repeat(5).slice(0, length);
const TOKEN = `hf_${random(34)}`;
const pem = (type, options, encoding = {}) =>
  generateKeyPairSync(type, options).privateKey.export({ type: "pkcs8", format: "pem", ...encoding });

describe("findSecrets", () => {
  it.each([
    ["a Hugging Face token", `HF_TOKEN=${TOKEN}`],
    ["a Hugging Face token", `{"log": "line\\n${TOKEN}"}`],
    ["a GitHub token", `https://x:ghp_${random(36)}@example.com/a.git`],
    ["an Anthropic key", `key = "sk-ant-api03-${random(90)}"`],
    ["an OpenAI key", `OPENAI_API_KEY=sk-proj-${random(100)}`],
    ["an AWS access key", `id: AKIA${random(16).toUpperCase()}`],
    ["a key or token", `WANDB_API_KEY: '${random(40)}'`],
    ["a password in a URL", `postgres://app:${random(24)}@db/app`],
    ["a private key", pem("ed25519")],
    ["a private key", JSON.stringify({ private_key: pem("ec", { namedCurve: "P-256" }) })],
    ["a private key", pem("ec", { namedCurve: "P-256" }, { type: "sec1", cipher: "aes-128-cbc", passphrase: "p" })],
  ])("finds %s, with its line (%#)", (kind, text) => {
    expect(findSecrets(`one\ntwo\n${text}\n`)).toEqual([{ kind, line: 3 }]);
    expect(findSecrets(redactSecrets(text))).toEqual([]);
  });

  it.each([
    `HF_TOKEN=hf_${"x".repeat(34)}`,
    "from huggingface_hub import hf_hub_download",
    "AKIAIOSFODNN7EXAMPLE",
    "OPENAI_API_KEY=sk-proj-your_key_goes_here_and_is_rather_long",
    'API_KEY = os.environ["SOME_RATHER_LONG_NAME_OF_A_VARIABLE"]',
    "api_key = read_the_api_key_from_the_settings_file",
    "postgres://postgres:postgres@localhost/app",
    'if (text.startsWith("-----BEGIN PRIVATE KEY-----")) return;',
    "-----BEGIN RSA PRIVATE KEY-----\nMIIEpAIBAAKCAQEA...\n-----END RSA PRIVATE KEY-----",
    `task-${random(40)}`,
    `"integrity": "sha512-${random(86)}=="`,
  ])("passes over %s", (text) => {
    expect(findSecrets(text)).toEqual([]);
  });

  it("allows a marked line, and no other", () => {
    const text = `${TOKEN} # ${ALLOW_MARK}\n${TOKEN}\n// ${ALLOW_MARK}\n${TOKEN}\n${TOKEN} ${TOKEN}`;
    expect(findSecrets(text).map(({ line }) => line)).toEqual([2, 5]);
    expect(redactSecrets(text)).not.toContain(TOKEN);
  });

  it("finds and redacts a token among any lines", () => {
    const lines = fc.array(fc.string({ unit: "grapheme" }), { maxLength: 8 });
    fc.assert(
      fc.property(lines, lines, (before, after) => {
        const join = (value) => [...before, ` ${value} `, ...after].join("\n");
        expect(findSecrets(join(TOKEN))).toEqual([{ kind: "a Hugging Face token", line: before.length + 1 }]);
        expect(redactSecrets(join(TOKEN))).toBe(join("[redacted]"));
      }),
      { seed: 1 },
    );
  });

  it.each([
    "-----BEGIN PRIVATE KEY-----Abc: d\n",
    "-----BEGIN PRIVATE KEY----- Abc: Abc: ",
    "sk-ant-",
    "://a:",
    "API_KEY=",
  ])("gets through a megabyte of %j", (piece) => {
    expect(findSecrets(`${piece.repeat(1e6 / piece.length)}\n.\n${TOKEN}`).at(-1).kind).toBe("a Hugging Face token");
  });
});

it("knows credential files from their samples", () => {
  const secret = [".env", "app/.env.production", "root/.ssh/id_rsa", ".aws/credentials"];
  const harmless = [".env.example", "id_rsa.pub", "env", "my.env.ts", ".env/lib/a.py"];
  expect([...secret, ...harmless].filter(isSecretFileName)).toEqual(secret);
});
