import { UsageError } from "../../support/errors.js";
import type { PackageContents } from "../package.js";

export function readHarborTask(_root: string): PackageContents {
  throw new UsageError("Harbor tasks are not read yet.");
}
