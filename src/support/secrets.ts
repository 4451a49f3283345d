/** Where a secret is and what kind it is. Never its value. */
export interface SecretSighting {
  /** A noun phrase, such as "a Hugging Face token". */
  kind: string;
  line: number;
}

/** Written on a line, or alone in a comment on the line above, this says that what the line holds is no secret. */
export const ALLOW_MARK = "openenv:allow-secret";

interface Rule {
  kind: string;
  /** Group 1 is the value. Every repeat is bounded or ends the match, so a scan takes linear time. */
  pattern: RegExp;
  /** The value has no prefix that gives it away, so it counts only if it looks drawn at random. */
  unmarked?: true;
  startsWord?: true;
}

const token = (kind: string, shape: string): Rule => ({
  kind,
  pattern: new RegExp(`(${shape})(?![A-Za-z0-9])`, "dg"),
  startsWord: true,
});

/** A letter, unless it ends an escaped line end, as in JSON. Testing this inside each pattern is many times slower. */
const IN_WORD = /(?!(?<=\\)[nrt])\w$/;

const RULES: Rule[] = [
  {
    kind: "a private key",
    pattern:
      /-----BEGIN (?:[A-Z0-9]{2,10} ){0,2}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[nr]|["'+,]|[A-Z][\w-]{2,20}: [^\n\\]{0,100}(?=[\n\\])){0,60}?([A-Za-z0-9+/]{32}[A-Za-z0-9+/=\s\\]*)/dg,
  },
  token("a Hugging Face token", "(?:hf|api_org)_[A-Za-z0-9]{30,64}|hf_oauth_[\\w.-]{40,2000}"),
  token("a GitHub token", "gh[pousr]_[A-Za-z0-9]{36,251}|github_pat_\\w{60,240}"),
  token("a GitLab token", "glpat-[\\w-]{20,200}"),
  token("an Anthropic key", "sk-ant-[\\w-]{32,200}"),
  token("an OpenAI key", "sk-(?:proj|svcacct|admin)-[\\w-]{32,250}|sk-[A-Za-z0-9]{32,64}"),
  token("an OpenRouter key", "sk-or-v1-[0-9a-f]{64}"),
  token("a Groq key", "gsk_[A-Za-z0-9]{48,64}"),
  token("an AWS access key", "(?:AKIA|ASIA)(?=[A-Z]{0,15}\\d)[A-Z0-9]{16}"),
  token("a Google API key", "AIza(?<![+/]AIza)[\\w-]{35}(?![+/])"),
  token("a Slack token", "xox[abprs]-\\d{8,14}-[A-Za-z0-9-]{10,120}"),
  token("a Stripe key", "[sr]k_live_[A-Za-z0-9]{20,200}"),
  token("an npm token", "npm_[A-Za-z0-9]{36}"),
  token("a PyPI token", "pypi-Ag[\\w-]{50,1000}"),
  token("a Docker Hub token", "dckr_pat_[\\w-]{20,64}"),
  {
    kind: "a key or token",
    pattern:
      /(?:API_?KEY|api_?[kK]ey|(?:ACCESS|AUTH|API)_TOKEN|_authToken|(?:SECRET|secret)_(?:ACCESS_KEY|access_key)|CLIENT_SECRET|client_secret)["']?[ \t]{0,8}[:=][ \t]{0,8}["']?([\w+/-]{32,200})(?![\w+/(.-])/dg,
    unmarked: true,
  },
  { kind: "a password in a URL", pattern: /:\/\/[^\s:@/]{1,100}:([\w%+=~-]{16,200})@/dg, unmarked: true },
];

const PLACEHOLDER = /example|placeholder|your[_-]|[_-]here$|redacted|changeme|dummy|x{6}|(\w)\1{9}/i;

function looksRandom(value: string): boolean {
  // Words joined by `_` or `-` rarely switch between letters and digits.
  const switches = value.match(/[A-Za-z]\d/g)?.length ?? 0;
  return switches >= 3 && new Set(value).size >= 10;
}

interface Span {
  kind: string;
  /** Where the match begins: for a private key, its header. */
  index: number;
  start: number;
  end: number;
}

/** Every value holds such a run, and most of the short texts in a report do not. */
const LONG_RUN = /[\w%+=~/.-]{16}/;

function spansOf(text: string): Span[] {
  if (!LONG_RUN.test(text)) return [];
  const spans: Span[] = [];
  for (const { kind, pattern, unmarked, startsWord } of RULES) {
    pattern.lastIndex = 0;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const [start, end] = match.indices?.[1] ?? [0, 0];
      if (startsWord && IN_WORD.test(text.slice(Math.max(start - 2, 0), start))) continue;
      // A real private key can hold long runs of one letter, so only its beginning is judged.
      const value = text.slice(start, kind === "a private key" ? start + 16 : end);
      if (PLACEHOLDER.test(value) || (unmarked && !looksRandom(value))) continue;
      spans.push({ kind, index: match.index, start, end });
    }
  }
  let covered = 0;
  return spans
    .sort((a, b) => a.start - b.start)
    .filter(({ start, end }) => {
      if (start < covered) return false;
      covered = end;
      return true;
    });
}

/** The tokens and private keys in a text, at most one a line. Placeholders and marked lines are passed over. */
export function findSecrets(text: string): SecretSighting[] {
  const spans = spansOf(text).sort((a, b) => a.index - b.index);
  if (spans.length === 0) return [];
  const lines = text.split("\n");
  const isAllowed = (line: number): boolean =>
    Boolean(lines[line - 1]?.includes(ALLOW_MARK)) || lines[line - 2]?.replace(/^\W+/, "").indexOf(ALLOW_MARK) === 0;
  const sightings: SecretSighting[] = [];
  let line = 0;
  let nextLineStart = 0;
  for (const { kind, index } of spans) {
    if (index < nextLineStart) continue;
    while (nextLineStart <= index) nextLineStart += (lines[line++]?.length ?? 0) + 1;
    if (!isAllowed(line)) sightings.push({ kind, line });
  }
  return sightings;
}

/** Replaces every token and private key with `[redacted]`, on marked lines too. */
export function redactSecrets(text: string): string {
  let result = "";
  let position = 0;
  for (const { start, end } of spansOf(text)) {
    result += `${text.slice(position, start)}[redacted]`;
    position = end;
  }
  return result + text.slice(position);
}
