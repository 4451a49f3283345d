/** Imports of other packages that serve nothing that we use, and cost much of their size or loading time. */
const UNUSED = new Map([
  // We reach BuildKit and SSH through the `docker` command.
  ["dockerode", ["./session", "./buildkit"]],
  ["docker-modem", ["./ssh"]],
  // No subcommand is a program of its own.
  ["commander", ["node:child_process"]],
]);

/** An esbuild plugin that replaces those imports with a function that throws. */
export const leftOut = {
  name: "left-out",
  setup(build) {
    build.onResolve({ filter: new RegExp(`^(${[...UNUSED.values()].flat().join("|")})$`) }, ({ path, importer }) => {
      const owner = /node_modules[\\/]([^\\/]+)[\\/]lib[\\/][^\\/]+$/.exec(importer)?.[1];
      return UNUSED.get(owner)?.includes(path) ? { path: `${path} of ${owner}`, namespace: "left-out" } : undefined;
    });
    build.onLoad({ filter: /./, namespace: "left-out" }, ({ path }) => ({
      contents: `module.exports = () => { throw new Error("This build leaves out ${path}."); };`,
    }));
  },
};
