import { type Instruction, parseDockerfile } from "../package/dockerfile/dockerfile.js";
import { addToFinalStage } from "../package/dockerfile/edit.js";
import type { Package } from "../package/package.js";
import {
  expectedLabel,
  LABEL_NAMES,
  type LabelName,
  labelKey,
  quoteLabel,
  writtenLabel,
} from "../validation/image/labels.js";
import { shortened, statedText } from "./about.js";
import type { Draft } from "./draft.js";

const REASON = "set the OCI labels";
const MAX_DESCRIPTION = 200;

/** A Dockerfile with one instruction's lines put through `edit`. */
function withInstruction(text: string, { at, endLine, source }: Instruction, edit: (source: string) => string): string {
  return text
    .split("\n")
    .toSpliced(at.line - 1, endLine - at.line + 1, edit(source))
    .join("\n");
}

function statedLabel(source: Package, name: LabelName): string | undefined {
  const stated = name === "title" ? undefined : statedText(source, name);
  return expectedLabel(source, name) ?? (stated && shortened(stated, MAX_DESCRIPTION));
}

/** Corrects a label where it is written, and adds those that are missing. */
export function fixLabels(source: Package, draft: Draft, buildArgs?: Record<string, string>): void {
  if (source.imageSource.kind !== "dockerfile" || !source.document) return;
  const file = source.imageSource.dockerfile;
  const fallbacks = {
    title: source.manifest.name,
    version: "0.1.0",
    description: `The ${source.manifest.name} environment`,
  };
  const added: string[] = [];
  const guessed: LabelName[] = [];
  for (const name of LABEL_NAMES) {
    const dockerfile = parseDockerfile(draft.read(file), file, buildArgs);
    if (dockerfile.stages.length === 0) return;
    const written = writtenLabel(dockerfile, name);
    if (written?.value.trim() && written.value === (expectedLabel(source, name) ?? written.value)) continue;
    const stated = statedLabel(source, name);
    const value = quoteLabel(stated ?? fallbacks[name], dockerfile.escapeWith);
    const setting = new RegExp(
      `(${labelKey(name).replaceAll(".", "\\.")}["']?=)((?:"(?:\\\\.|[^"\\\\])*"|'[^']*'|[^\\s"'\\\\])*)`,
    );
    const [, , old] = setting.exec(written?.instruction.source ?? "") ?? [];
    if (written && old !== undefined && /(?<![\\`])\$/.test(old)) {
      const fix = `Give the variable the value ${value}.`;
      draft.notes.push({
        at: written.instruction.at,
        message: `${labelKey(name)} comes from a variable, and is left as it is`,
        fix,
      });
    } else if (written && old !== undefined) {
      const edit = (text: string): string => text.replace(setting, (_, key) => key + value);
      draft.write(file, withInstruction(dockerfile.text, written.instruction, edit), REASON);
    } else {
      added.push(`${labelKey(name)}=${value}`);
      if (stated === undefined) guessed.push(name);
    }
  }
  if (added.length === 0) return;
  const { text, escapeWith } = parseDockerfile(draft.read(file));
  const comment = guessed.length > 0 ? `# CONFIRM: the package states no ${guessed.join(" or ")}.\n` : "";
  draft.write(file, addToFinalStage(text, `${comment}LABEL ${added.join(` ${escapeWith}\n      `)}`), REASON);
}
