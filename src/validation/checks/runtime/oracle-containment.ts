import { readdirSync } from "node:fs";
import { posix } from "node:path";
import { kindOf, readBytes, resolveInside } from "../../../package/files/read.js";
import { MAX_SCRIPT_BYTES } from "../../../play/players/oracle-files.js";
import { nameOfExchange } from "../../../play/session/session.js";
import { orFault, WireFault } from "../../../play/wire/fault.js";
import { requestHttp } from "../../../play/wire/http.js";
import { firstDifference, parseWireJson } from "../../../play/wire/json.js";
import { plural } from "../../../support/text.js";
import { defineCheck, passUnless, skip } from "../../check.js";
import { firstEpisode } from "../../evidence/plan-episode.js";
import { sharedTarget, wireOptions } from "../../evidence/server.js";
import { taskOracleContainment } from "../../trials/runtime-checks.js";

const MAX_FILES = 64;
const MIN_CHARACTERS = 16;

interface OracleFile {
  path: string;
  text: string;
  /** Set when the file is a JSON object or list. */
  json: unknown;
}

const flatten = (text: string): string =>
  text
    .replace(/^\uFEFF/, "")
    .replaceAll("\r\n", "\n")
    .trim();

function structureIn(text: string): unknown {
  try {
    return /^\s*[[{]/.test(text) ? parseWireJson(text) : undefined;
  } catch {
    return undefined;
  }
}

function readOracle(root: string, location: string): OracleFile[] {
  const folder = kindOf(root, location) === "folder" ? resolveInside(root, location) : undefined;
  const paths = folder
    ? readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) =>
        posix.join(location, name.replaceAll("\\", "/")),
      )
    : [posix.normalize(location)];
  return paths
    .filter((path) => kindOf(root, path) === "file")
    .slice(0, MAX_FILES)
    .map((path) => ({ path, text: flatten(readBytes(root, path, MAX_SCRIPT_BYTES)?.toString() ?? "") }))
    .map((file) => ({ ...file, json: structureIn(file.text) }));
}

/** Whether a value holds the whole file: as text, as equal JSON, or as equal JSON inside a text. */
function holds(value: unknown, file: OracleFile): boolean {
  if (typeof value === "string") return flatten(value).includes(file.text) || holds(structureIn(value), file);
  if (typeof value !== "object" || value === null) return false;
  return (
    (file.json !== undefined && !firstDifference(value, file.json)) ||
    Object.values(value).some((child) => holds(child, file))
  );
}

export const oracleContainment = defineCheck({
  id: "runtime.oracle_containment",
  dependsOn: ["runtime.startup"],
  appliesTo: ({ capabilities }) => capabilities.oracle !== null,
  async run(context) {
    const location = context.manifest.capabilities.oracle?.location ?? "";
    const all = readOracle(context.package.root, location);
    if (all.length === 0)
      return skip(`There is no oracle at ${location}.`, "Add it, or correct capabilities.oracle.location.");
    const files = all.filter(({ text }) => text.length >= MIN_CHARACTERS);
    if (files.length === 0)
      return skip(
        `The oracle has fewer than ${MIN_CHARACTERS} characters, too few to recognise.`,
        "Give it longer key names, or a comment.",
      );

    const { description, exchanges } = await firstEpisode(context);
    const places: [string, unknown][] = [
      ["the answer to GET /schema", description.schema],
      ...exchanges.map((exchange): [string, unknown] => [`the reply to ${nameOfExchange(exchange)}`, exchange.data]),
    ];
    await sharedTarget(context).withServer(async ({ url }) => {
      for (const { path } of files) {
        const route = `/${path.split("/").map(encodeURIComponent).join("/")}`;
        const reply = await orFault(requestHttp(url, route, wireOptions(context)));
        if (!(reply instanceof WireFault)) places.push([`the answer to GET ${route}`, reply.text]);
      }
    });
    const leaks = files.flatMap((file) => {
      const place = places.find(([, value]) => holds(value, file))?.[0];
      return place
        ? [
            {
              at: { file: file.path },
              message: `the whole oracle is in ${place}`,
              fix: "Keep the oracle out of the image with .dockerignore, and serve no files from the package's folder.",
            },
          ]
        : [];
    });
    return passUnless(leaks, `The oracle is in none of ${plural(places.length, "answer")} of the server.`, {
      files: files.length,
      places: places.length,
    });
  },
  runOnTask: taskOracleContainment,
});
