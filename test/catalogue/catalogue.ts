import { readdirSync } from "node:fs";

export interface Case {
  name: string;
  /** The check that must fail. Without one the package is sound, and nothing may fail. */
  fails?: string;
  /** What that check's evidence must say. */
  sees?: RegExp;
  /** The code of one of its faults. */
  code?: RegExp;
  /** A fault that the check is known to miss. Its test fails once it is found. */
  missed?: boolean;
  files: () => Record<string, string | Uint8Array | undefined>;
  /** It needs a container. The others are tested under the quicker process provider. */
  engine?: boolean;
  /** Options for `validate`, such as `level`, or a provider that is misconfigured on purpose. */
  options?: object | (() => Promise<object>);
}

/** Every case of every file in cases/, each of which exports `cases`. */
export async function loadCatalogue(): Promise<Case[]> {
  const files = readdirSync(new URL("cases", import.meta.url)).filter((file) => file.endsWith(".ts"));
  const modules = await Promise.all(files.sort().map((file) => import(`./cases/${file.slice(0, -3)}.ts`)));
  return modules.flatMap(({ cases }) => cases);
}
