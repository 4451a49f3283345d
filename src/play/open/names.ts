import { existsSync } from "node:fs";
import { spaceIdOf } from "../../runtime/space-address.js";
import { hubEndpoint } from "../../support/hub-access.js";
import { isValidReference } from "../../support/image-reference.js";

const ADDRESS = /^(?:\w+:\/\/|(?:localhost|\[[\da-f:]+\]|[\w-]+(?:\.[\w-]+)+):\d+\/?$|[\w-]+\.hf\.space\/?$)/i;

/** Without a tag or a registry, a mistyped folder would pull and run a stranger's image. */
export const isImage = (name: string): boolean =>
  /^[^@]+@sha256:[\da-f]{64}$/.test(name) || (isValidReference(name) && /:|^[^/]+\.[^/]+\//.test(name));

/** The address that a name stands for, a Space's included. */
export function addressIn(name: string): string | undefined {
  if (ADDRESS.test(name)) return name;
  const id = spaceIdOf(name);
  // `envs/typo` is a missing folder, not a Space.
  return id && !existsSync(id.split("/")[0] as string) ? `${hubEndpoint()}/spaces/${id}` : undefined;
}
