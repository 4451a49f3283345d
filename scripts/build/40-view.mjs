// The script and the style sheet that `openenv view` puts into its page.
import { build } from "esbuild";

await build({
  entryPoints: ["src/rollout/view/browser/main.ts", "src/rollout/view/browser/style.css"],
  outdir: "dist/view",
  bundle: true,
  minify: true,
  logLevel: "warning",
});
