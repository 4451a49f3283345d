import { createRequire } from "node:module";
import { Ajv2020 } from "ajv/dist/2020.js";
import standaloneCode from "ajv/dist/standalone/index.js";
import { schemas } from "../schemas.mjs";

const EXPORTS = {
  manifestV1: "manifest-v1",
  manifestV2: "manifest-v2",
  packageOptions: "options",
  policyFile: "policy",
  replayPlan: "replay-plan",
  runtimePlan: "runtime-plan",
};

/** An esbuild plugin that replaces src/package/manifest/schema-validators.ts with what it would compile. */
export const compiledSchemas = {
  name: "compiled-schemas",
  setup(build) {
    build.onResolve({ filter: /^ajv\/dist\/runtime\// }, ({ path }) => ({
      path: createRequire(import.meta.url).resolve(path),
    }));
    build.onLoad({ filter: /[\\/]schema-validators\.ts$/ }, () => {
      const ajv = new Ajv2020({
        allErrors: true,
        useDefaults: true,
        allowUnionTypes: true,
        code: { source: true, esm: true },
      });
      for (const name of Object.values(EXPORTS)) ajv.addSchema(schemas[name], name);
      return { contents: standaloneCode(ajv, EXPORTS), loader: "js" };
    });
  },
};
