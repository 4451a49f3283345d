import { allowedPlaces, findLeaks, LEAK_FIX } from "../hub/leaks.js";
import type { OutgoingFile } from "../hub/outgoing.js";
import { copySources } from "../package/dockerfile/copy-sources.js";
import { readDockerfile } from "../package/dockerfile/dockerfile.js";
import { viewContext } from "../package/files/context-view.js";
import { unshippedSources } from "../package/files/findings.js";
import { missingCopySources } from "../package/files/missing-sources.js";
import { hasWildcard } from "../package/files/paths.js";
import { credentialsIn, isLikelySecret } from "../package/files/secret-files.js";
import { leftOutAt } from "../package/files/walk.js";
import { type Finding, formatFinding, formatPlace } from "../support/finding.js";
import { someOf } from "../support/text.js";
import type { PushOptions } from "./options.js";
import type { Release } from "./release.js";

const LOCKFILES = ["package-lock.json", "pnpm-lock.yaml", "yarn.lock", "uv.lock", "poetry.lock"];

/** A wildcard, or the whole folder, still builds without these. */
function warnOfOptionalSources(
  { source, leftOut, warn }: Release,
  buildArgs: Record<string, string> | undefined,
): void {
  const [dockerfile, context] = [readDockerfile(source, buildArgs), viewContext(source)];
  if (!dockerfile || !context) return;
  for (const { path, at, instruction } of copySources(dockerfile)) {
    const wanted = path === "." ? LOCKFILES : hasWildcard(path) ? [path] : [];
    for (const match of wanted.flatMap(context.match).map(context.inPackage)) {
      const by = leftOutAt(leftOut, match)?.by;
      if (by)
        warn(formatFinding({ at, message: `${instruction.keyword} would take ${match}, which is left out by ${by}` }));
    }
  }
}

/** What the build copies but will not find. Warns of what it may do without. */
export function missingSources(release: Release, buildArgs: Record<string, string> | undefined): Finding[] {
  const findings = [...missingCopySources(release.source, buildArgs), ...unshippedSources(release.source, buildArgs)];
  if (findings.length === 0) warnOfOptionalSources(release, buildArgs);
  return findings;
}

/** The secrets in the files that would go. Warns of those that are only named like one. */
export async function secretsIn(
  { source, warn }: Release,
  files: OutgoingFile[],
  { allowSecrets, signal }: PushOptions,
  known?: Record<string, string>,
): Promise<Finding[]> {
  const allowed = allowedPlaces(allowSecrets);
  const leaks = await findLeaks(files, { allowed, known, signal });
  const others = files.filter(({ path }) => isLikelySecret(path) && !leaks.some(({ at }) => at?.file === path));
  const credentials = credentialsIn(source.root, others);
  const harmless = others.map(({ path }) => path).filter((path) => !credentials.some(({ at }) => at?.file === path));
  if (harmless.length > 0)
    warn(`Named like a secret, though none was found there, and not left out: ${someOf(harmless, 5)}.`);
  const refused = credentials.filter(({ at }) => !(at && allowed.has(formatPlace(at))));
  return [...leaks, ...refused.map((finding) => ({ ...finding, fix: LEAK_FIX }))];
}
