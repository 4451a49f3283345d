import { kindOf } from "../files/read.js";
import type { ImageSource } from "../package.js";
import type { TaskConfig } from "./config.js";
import type { LocatedDocument } from "./toml.js";

const TESTS_DOCKERFILE = "tests/Dockerfile";

/** The settings of the verifier's own container, as if they were the task's. Undefined if it shares the agent's. */
export function separateConfig(config: TaskConfig): TaskConfig | undefined {
  const { environment, environment_mode = environment ? "separate" : "shared" } = config.verifier;
  return environment_mode === "separate" ? { ...config, environment: environment ?? config.environment } : undefined;
}

/** An image that holds the tests already. Without one, they are copied into a new container of the agent's image. */
export function verifierImage(
  root: string,
  { verifier }: TaskConfig,
  { placeOf }: LocatedDocument,
): ImageSource | undefined {
  const reference = verifier.environment?.docker_image;
  if (reference) return { kind: "prebuilt", reference, at: placeOf(["verifier", "environment", "docker_image"]) };
  if (kindOf(root, TESTS_DOCKERFILE) !== "file") return undefined;
  return { kind: "dockerfile", dockerfile: TESTS_DOCKERFILE, context: "tests", origin: "where Harbor looks for it" };
}
