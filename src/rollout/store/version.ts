import { OpenEnvError } from "../../support/errors.js";
import { showValue } from "../../support/json.js";

/** Of `metadata.json` and of each episode's line. Raise it when an earlier release would misread what is written. */
export const FORMAT_VERSION = 1;

/** Refuses what this release cannot read. The reference's files name no version, and read as version 1. */
export function checkVersion(version: unknown, place: string): void {
  if ((version ?? FORMAT_VERSION) === FORMAT_VERSION) return;
  if (Number.isInteger(version) && Number(version) > FORMAT_VERSION) {
    throw new OpenEnvError(
      `${place} has format version ${version}, from a later release. This one reads version ${FORMAT_VERSION}.`,
      { fix: "Update openenv-cli to go on with that run, or use another --output-dir." },
    );
  }
  throw new OpenEnvError(`${place}: format_version is ${showValue(version, 60)}, which is no version.`, {
    fix: `Write the number that the run was stored with, such as ${FORMAT_VERSION}.`,
  });
}
