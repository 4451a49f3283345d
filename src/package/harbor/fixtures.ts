import { posix } from "node:path";
import type { SecretSighting } from "../../support/secrets.js";
import type { Package } from "../package.js";

const ABOUT_KEYS = /\b(?:ssh\w*|tls|mtls|(?:open)?ssl|x\.?509|certificates?|gpg|pgp|jwt|rsa)\b/i;

/** Whether a private key in a task's image is what the task is about: its instruction names it, or TLS, SSH or the like. */
export const isKeyFixture = ({ task }: Package, path: string, { kind }: SecretSighting): boolean =>
  task !== undefined &&
  kind === "a private key" &&
  (ABOUT_KEYS.test(task.instruction) || task.instruction.includes(posix.basename(path)));
