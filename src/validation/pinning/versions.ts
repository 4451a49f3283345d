// Whether a name for something stays on one thing.

const MOVING_WORD = /(?:^|[^a-z])(?:latest|stable|lts|current|edge|nightly|rolling|main|master|head|trunk)(?![a-z])/i;
const RELEASE_NAME = /^(?:buster|bullseye|bookworm|trixie|forky|bionic|focal|jammy|noble|plucky|questing|resolute)\b/;

export const isCommit = (text: string): boolean => /^(?=.*\d)[0-9a-f]{7,64}$/i.test(text);

export const hasCommit = (text: string): boolean => /(?<![0-9a-f])[0-9a-f]{40,64}(?![0-9a-f])/i.test(text);

export const hasMovingWord = (text: string): boolean => MOVING_WORD.test(text);

export const isNumberedTag = (tag: string): boolean => /\d\.\d|^v?\d/.test(tag) && !hasMovingWord(tag);

/** `digest` cannot move, `numbered` moves within a release, and `floating` can become anything. */
export function pinOfImage(reference: string): "digest" | "numbered" | "floating" {
  if (/@sha(?:256|512):[0-9a-f]{64,}$/.test(reference)) return "digest";
  const [, name = "", tag = ""] = /^(.*):([^:/]+)$/.exec(reference) ?? [];
  // A release's name stands for its number.
  if (/(?:^|\/)(?:debian|ubuntu|buildpack-deps)$/.test(name) && RELEASE_NAME.test(tag)) return "numbered";
  return /\d/.test(tag) && !hasMovingWord(tag) ? "numbered" : "floating";
}

/** Whether an address names a version or a commit. */
export function isVersionedUrl(url: string): boolean {
  const path = url.replace(/^\w+:\/\/[^/]*/, "");
  if (hasCommit(path)) return true;
  if (/\/(?:latest|master|HEAD)(?:[/.]|$)|[-_=]latest\b|\/refs\/heads\//.test(path)) return false;
  return /\d\.(?:\d|x\b)|(?<!\d)20\d\d-?[01]\d-?[0-3]\d|\/releases\/download\/[^/]*\d[^/]*\//.test(path);
}
