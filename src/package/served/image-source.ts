import { posix } from "node:path";
import type { Place } from "../../support/finding.js";
import { isObject, type JsonObject } from "../../support/json.js";
import { kindOf } from "../files/read.js";
import type { ImageSource } from "../package.js";

const USUAL_PLACES = ["Dockerfile", "server/Dockerfile"];
const OTHER_PLACES = ["dockerfile", "Containerfile", "docker/Dockerfile"];

/** A Dockerfile that the author names in a key of their own, such as `docker.dockerfile`. */
function namedByAuthor(document: JsonObject): string[] {
  return [document, ...Object.values(document)].flatMap((section) =>
    isObject(section) && typeof section.dockerfile === "string" ? [posix.normalize(section.dockerfile)] : [],
  );
}

/** The declared Dockerfile, or else the one that a Space would build, or else the first that can be found. */
export function findImageSource(root: string, document: JsonObject, placeOf: (field: string) => Place): ImageSource {
  const execution = isObject(document.validation) ? document.validation.execution : undefined;
  const declared = (key: string): string | undefined => {
    const path = isObject(execution) ? execution[key] : undefined;
    return typeof path === "string" ? posix.normalize(path).replace(/(.)\/$/, "$1") : undefined;
  };
  const missing = (field: string, message: string, fix: string): ImageSource => ({
    kind: "missing",
    finding: { code: "build.no_dockerfile", at: placeOf(field), message, fix },
  });

  const context = declared("context") ?? ".";
  if (kindOf(root, context) !== "folder") {
    return missing(
      "execution.context",
      `the build context ${context} is not a folder of the package`,
      "Name a folder that exists.",
    );
  }
  const dockerfile = declared("dockerfile");
  if (dockerfile !== undefined) {
    return kindOf(root, dockerfile) === "file"
      ? { kind: "dockerfile", dockerfile, context, origin: "named by validation.execution.dockerfile" }
      : missing("execution.dockerfile", `there is no Dockerfile at ${dockerfile}`, "Add it, or correct the path.");
  }
  const candidates = new Set([...USUAL_PLACES, ...namedByAuthor(document), ...OTHER_PLACES]);
  const [found, ...others] = [...candidates].filter((file) => kindOf(root, file) === "file");
  if (found === undefined) {
    const fix = "Add a Dockerfile that starts the server, or name yours in validation.execution.dockerfile.";
    return {
      kind: "missing",
      finding: {
        code: "build.no_dockerfile",
        message: "The package has no Dockerfile, at its root or in server/.",
        fix,
      },
    };
  }
  const rival = others.find((file) => USUAL_PLACES.includes(file));
  const origin =
    found === "Dockerfile" ? "found at the package's root" : "found there, with none at the package's root";
  return { kind: "dockerfile", dockerfile: found, context, origin: rival ? `${origin}; ${rival} is not used` : origin };
}
