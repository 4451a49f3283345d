import { join } from "node:path";
import { execa } from "execa";
import { peer } from "./peers.js";

export const harbor = peer("Harbor in TEST_HARBOR", () => process.env.TEST_HARBOR);

const LOADER = `
import json, sys
from harbor.models.task.task import Task

def load(folder):
    try:
        task = Task(folder)
        return {"name": task.name, "instruction": task.instruction, "config": task.config.model_dump(mode="json")}
    except Exception as error:
        return {"error": str(error)}

print(json.dumps([load(folder) for folder in sys.argv[1:]]))
`;

/** What Harbor's own loader makes of each folder: `{ name, instruction, config }` or `{ error }`. */
export async function loadWithHarbor(folders) {
  const python = join(process.env.TEST_HARBOR, process.platform === "win32" ? "Scripts" : "bin", "python");
  return JSON.parse((await execa(python, ["-c", LOADER, ...folders])).stdout);
}
