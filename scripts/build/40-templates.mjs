// Each template becomes one JSON file, path to text, because npm leaves some dot-files out of a package.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";

// What running a template in place leaves behind.
const LEFTOVERS = new Set(["node_modules", "vendor", "dist", ".venv", "__pycache__", ".DS_Store"]);

function* filesUnder(folder, prefix = "") {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (LEFTOVERS.has(entry.name)) continue;
    const path = `${folder}/${entry.name}`;
    if (entry.isDirectory()) yield* filesUnder(path, `${prefix}${entry.name}/`);
    else yield [prefix + entry.name, readFileSync(path, "utf8")];
  }
}

// The data set template holds only what differs from the Python one, whose canaries it has no use for.
const inheritedBy = (name) =>
  name === "dataset" ? [...filesUnder("src/templates/python")].filter(([path]) => !path.includes("/canaries/")) : [];

mkdirSync("dist/templates", { recursive: true });
for (const entry of readdirSync("src/templates", { withFileTypes: true })) {
  if (!entry.isDirectory()) continue;
  const files = Object.fromEntries([...inheritedBy(entry.name), ...filesUnder(`src/templates/${entry.name}`)]);
  writeFileSync(`dist/templates/${entry.name}.json`, JSON.stringify(files));
}
