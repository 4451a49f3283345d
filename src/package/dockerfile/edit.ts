import { DockerfileParser } from "dockerfile-ast";
import { parseDockerfile } from "./dockerfile.js";

/**
 * Puts `image` in the first `FROM`, and in each later one that names the same image, since stages that shared a base
 * pass files that depend on it. Flags, stage names and all else stay. Takes and returns text with `\n` line ends.
 */
export function replaceBaseImage(text: string, image: string): string {
  const { stages } = parseDockerfile(text);
  const froms = DockerfileParser.parse(text).getFROMs();
  const lineStarts = [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)];
  const offsetOf = ({ line, character }: { line: number; character: number }): number =>
    (lineStarts[line] ?? 0) + character;
  return stages
    .filter(({ base, parent }) => !parent && base === stages[0]?.base)
    .flatMap(({ index }) => froms[index]?.getImageRange() ?? [])
    .reduceRight(
      (edited, { start, end }) => edited.slice(0, offsetOf(start)) + image + edited.slice(offsetOf(end)),
      text,
    );
}

/** Adds an instruction near the end of the last stage: above its closing `CMD` and `ENTRYPOINT`, and their comments. */
export function addToFinalStage(text: string, instruction: string): string {
  const last = parseDockerfile(text).instructions.findLast(({ keyword }) => !["CMD", "ENTRYPOINT"].includes(keyword));
  const lines = text.split("\n");
  lines.splice(last?.endLine ?? 0, 0, instruction);
  return lines.join("\n");
}
