import { basename } from "node:path";
import type { Finding, Place } from "../../support/finding.js";
import { isObject } from "../../support/json.js";
import { readText, UnreadableFile } from "../files/read.js";
import { assumedManifest } from "../manifest/manifest.js";
import { parseYaml, YAML_LIMITS, type YamlFile } from "../manifest/yaml.js";
import type { ImageSource, PackageContents } from "../package.js";
import { missingBlock, readDeclaration, yamlPath } from "./declaration.js";
import { findImageSource } from "./image-source.js";

const FILE = "openenv.yaml";

function unreadable(root: string, problem: Finding): PackageContents {
  const placeOf = (): Place => ({ file: FILE });
  return {
    declaration: "invalid",
    manifest: assumedManifest(FILE, basename(root), null),
    problems: [problem],
    document: undefined,
    imageSource: findImageSource(root, {}, placeOf),
    placeOf,
  };
}

/** What is assumed of an environment that has no manifest at all. */
export function undeclared(name: string, imageSource: ImageSource): PackageContents {
  const placeOf = (): Place => ({ file: FILE });
  const problem = {
    code: "manifest.missing_key",
    at: placeOf(),
    message: "is missing",
    fix: `Create it with the line \`name: ${name}\`, and \`openenv validate --fix\` writes the rest.`,
  };
  return {
    declaration: "absent",
    manifest: assumedManifest(FILE, name, null),
    problems: [problem],
    document: {},
    imageSource,
    placeOf,
  };
}

/** Reads a package that is marked by `openenv.yaml`. */
export function readServedPackage(root: string): PackageContents {
  let yaml: YamlFile;
  try {
    yaml = parseYaml(FILE, readText(root, FILE, YAML_LIMITS.bytes)?.text ?? "");
  } catch (error) {
    if (error instanceof UnreadableFile) return unreadable(root, error.finding);
    throw error;
  }
  const document = yaml.root.value;
  if (!isObject(document)) {
    const message = document === null ? "is empty" : "must be a mapping of keys to values";
    return unreadable(root, {
      code: "file.syntax",
      at: yaml.placeOf([]),
      message,
      fix: "Start it with `name: <your environment>`.",
    });
  }

  const placeOf = (field: string): Place => {
    const path = field.split(".");
    // The author's own top-level keys, such as `port`, have places too.
    return yaml.placeOf(!yaml.find(yamlPath(path.slice(0, 1))) && yaml.find(path) ? path : yamlPath(path));
  };
  const textAt = (key: string): string | undefined => (document[key] === null ? undefined : yaml.find([key])?.source);
  const contents = {
    manifest: assumedManifest(FILE, textAt("name") ?? basename(root), textAt("version") ?? null),
    document,
    imageSource: findImageSource(root, document, placeOf),
    placeOf,
  };

  const block = yaml.find(["validation"]);
  if (!block || block.value === null) {
    const nameless = {
      code: "manifest.missing_key",
      at: yaml.placeOf(["name"]),
      message: "name: is required",
      fix: "Add `name`, the environment's name, at the top level.",
    };
    return {
      ...contents,
      declaration: "absent",
      problems: [missingBlock(yaml), ...(textAt("name") === undefined ? [nameless] : [])],
    };
  }
  if (!isObject(block.value)) {
    const fix = "Write its sections as indented keys below it, or remove it.";
    return {
      ...contents,
      declaration: "invalid",
      problems: [
        { code: "manifest.bad_value", at: yaml.placeOf(["validation"]), message: "validation: must be a mapping", fix },
      ],
    };
  }
  const declared = readDeclaration(yaml, block, contents.manifest);
  return { ...contents, ...declared, declaration: declared.problems.length > 0 ? "invalid" : "valid" };
}
