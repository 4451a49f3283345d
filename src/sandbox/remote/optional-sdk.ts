import { readFileSync } from "node:fs";
import { codeOf, messageOf } from "../../support/errors.js";
import { ProviderUnavailable } from "../../support/faults.js";
import { installedPath } from "../../support/installation.js";

/** Loads an optional peer dependency, or says how to install it. */
export async function loadSdk<T>(provider: string, name: string, load: () => Promise<T>): Promise<T> {
  try {
    return await load();
  } catch (cause) {
    if (codeOf(cause) !== "ERR_MODULE_NOT_FOUND" || !messageOf(cause).includes(`'${name}'`)) throw cause;
    const range: string = JSON.parse(readFileSync(installedPath("package.json"), "utf8")).peerDependencies[name];
    throw new ProviderUnavailable(`The ${provider} provider needs the package ${name}, which is not installed.`, {
      fix: `Run \`npm install "${name}@${range}"\` where openenv-cli is installed; add --global if that is global.`,
      cause,
    });
  }
}
