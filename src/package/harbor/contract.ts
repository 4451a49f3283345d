import { z } from "zod";
import { type Finding, placeInText } from "../../support/finding.js";
import { isObject } from "../../support/json.js";
import { readText, UnreadableFile } from "../files/read.js";
import { parseYaml, type YamlValue } from "../manifest/yaml.js";
import { problemAt, readShape, strayKeys } from "./shape.js";
import type { LocatedDocument } from "./toml.js";

export const CONTRACT_FILE = "validation/openenv.json";
const MAX_BYTES = 65_536;

const fraction = z.number().nonnegative("0 or more");
const positive = z.number().positive("above 0");
const megabytes = z.int().positive("above 0");
const text = z.string().min(1, "text that is not empty");

const schema = z.object({
  profile: z.literal("harbor-semantic-v1").optional(),
  reward_key: text.optional(),
  reward: z
    .object({
      range: z
        .tuple([z.number(), z.number()], "the lowest and the highest reward")
        .refine(([low, high]) => low < high, "strictly increasing")
        .default([0, 1]),
      oracle_tolerance: fraction.default(0),
      floor_margin: fraction.default(0.5),
      variance_tolerance: fraction.nullable().default(null),
    })
    .prefault({}),
  resources: z
    .object({
      cpu: positive.optional(),
      memory_mb: megabytes.optional(),
      disk_mb: megabytes.optional(),
      episode_timeout_s: positive.optional(),
      gpus: z.int().nonnegative("0 or more").optional(),
      gpu_types: z.array(z.string()).optional(),
    })
    .prefault({}),
  types: z.object({ tags: z.array(text).min(1, "a list of at least one tag") }).optional(),
  canaries: text.nullable().default(null),
  requires_credentials: z.boolean().default(false),
  original_source_digest: z
    .string()
    .regex(/^[0-9a-f]{64}$/, "64 lowercase hex digits")
    .nullish(),
});

/** What `validation/openenv.json` declares. Each key that is left out falls back on `task.toml` or a default. */
export type Contract = z.infer<typeof schema>;

const defaults = (): Contract => schema.parse({});

function repeatedKey({ children }: YamlValue): string[] | undefined {
  for (const [key, child] of children ?? []) {
    const below = child.repeated ? [] : repeatedKey(child);
    if (below) return [key, ...below];
  }
  return undefined;
}

function parseContract(source: string): LocatedDocument {
  let value: unknown;
  try {
    value = JSON.parse(source);
  } catch (error) {
    const offset = /position (\d+)/.exec(String(error))?.[1];
    throw new UnreadableFile({
      code: "file.syntax",
      at: offset ? placeInText(CONTRACT_FILE, source, Number(offset)) : { file: CONTRACT_FILE },
      message: "is not valid JSON",
      fix: "JSON takes straight double quotes, and no comments, trailing commas or NaN.",
    });
  }
  if (!isObject(value)) {
    throw new UnreadableFile({
      code: "file.syntax",
      at: { file: CONTRACT_FILE },
      message: "must hold one object",
      fix: "Start it with {.",
    });
  }
  // JSON is YAML, whose reader knows places and repeated keys.
  const { root, placeOf } = parseYaml(CONTRACT_FILE, source.replaceAll("\t", " "));
  const document = { value, placeOf: (path: readonly string[]) => placeOf(path) };
  const repeated = repeatedKey(root);
  if (repeated)
    throw new UnreadableFile(
      problemAt(document, repeated, { code: "file.syntax", message: "is written twice", fix: "Keep one." }),
    );
  return document;
}

export function readContract(root: string): { contract: Contract; document?: LocatedDocument; problems: Finding[] } {
  try {
    const source = readText(root, CONTRACT_FILE, MAX_BYTES)?.text;
    if (source === undefined) return { contract: defaults(), problems: [] };
    const document = parseContract(source);
    const { data, problems } = readShape(document, schema);
    for (const { path, known, meant } of strayKeys(document.value, schema)) {
      const fix = meant ? `Rename it to \`${meant}\`.` : `Remove it. The keys here are ${known.join(", ")}.`;
      problems.push(problemAt(document, path, { code: "manifest.unknown_key", message: "is not a known key", fix }));
    }
    return { contract: data ?? defaults(), document, problems };
  } catch (error) {
    if (error instanceof UnreadableFile) return { contract: defaults(), problems: [error.finding] };
    throw error;
  }
}
