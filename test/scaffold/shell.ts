import { delimiter } from "node:path";

/** What a user's shell holds: nothing of the `npm test` that runs this, whose PATH leads into the checkout. */
export const shellEnv = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cafile)$)/.test(name)),
  ),
  PATH: process.env.PATH.split(delimiter)
    .filter((entry) => !entry.includes("node_modules"))
    .join(delimiter),
  NO_COLOR: "1",
};
