import { isBuiltInPolicy, loadPolicy, type Policy } from "../policy.js";

/** The policy that was asked for, by its version or its file, or else the default of a level. */
export async function choosePolicy(asked: string | Policy | undefined, level: number): Promise<Policy> {
  if (typeof asked === "object") return asked;
  const name = asked ?? (level === 1 ? "v1" : "v2");
  return isBuiltInPolicy(name) ? loadPolicy(name) : (await import("../policy-file.js")).readPolicyFile(name);
}
