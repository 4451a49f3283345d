import { checkPushOptions, type PushOptions } from "./options.js";
import type { PushResult } from "./result.js";

/** Publishes the package in a folder: as a Hugging Face Space or, with `registry`, as an image. */
export async function push(folder: string, options: PushOptions = {}): Promise<PushResult> {
  checkPushOptions(options);
  const { registry } = options;
  return registry === undefined
    ? (await import("./space/push.js")).pushSpace(folder, options)
    : (await import("./registry/push.js")).pushImage(folder, registry, options);
}
