import { basename, resolve } from "node:path";
import { serveHarborTasks } from "../harbor/environment/serve.js";
import { UsageError } from "../support/errors.js";
import type { Address } from "./address.js";
import type { ServePackageOptions } from "./options.js";

/** Starts to serve Harbor tasks, each episode in a sandbox. Disposing of the result removes them all. */
export async function startTasks(folder: string, address: Address, options: ServePackageOptions) {
  const { reload, mode, onProgress, onListening } = options;
  if (reload || mode === "production") {
    throw new UsageError(
      `${reload ? "--reload" : "--mode production"} does not apply to a Harbor task.`,
      "Leave it out.",
    );
  }
  // The server's first line says where it is, which is the caller's to tell.
  let isListening = false;
  const log = (text: string): void => void (isListening && onProgress?.({ kind: "warning", text }));
  const server = await serveHarborTasks(folder, { ...options, host: address.host, port: address.port, log });
  isListening = true;
  onListening?.(basename(resolve(folder)), address.url);
  return server;
}
