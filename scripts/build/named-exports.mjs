import { isBuiltin } from "node:module";

/**
 * An esbuild plugin that gives `import("package")` the names that Node gives it. Left alone, a CommonJS package in a
 * chunk of its own has only `default`, so code that passes its tests from source would break in the bundle.
 */
export const namedExports = {
  name: "named-exports",
  setup(build) {
    build.onResolve({ filter: /^[^./]/ }, ({ path, kind, importer }) => {
      const isBundled = !isBuiltin(path) && !build.initialOptions.external.includes(path);
      const isOurs = kind === "dynamic-import" && !/[\\/]node_modules[\\/]/.test(importer.replace(process.cwd(), ""));
      return isBundled && isOurs ? { path, namespace: "named-exports" } : undefined;
    });
    build.onLoad({ filter: /./, namespace: "named-exports" }, async ({ path }) => {
      const names = Object.keys(await import(path)).filter((name) => /^[\w$]+$/.test(name));
      return { contents: `export { ${names} } from "${path}";`, resolveDir: process.cwd() };
    });
  },
};
