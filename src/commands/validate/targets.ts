import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { findPackages } from "../../package/find.js";
import { OpenEnvError, UsageError } from "../../support/errors.js";
import type { WorkOptions } from "../../support/progress.js";
import { loadPolicy, localEntries } from "../../validation/policy.js";
import type { ValidateFlags } from "./command.js";

export interface Selection {
  targets: string[];
  /** Whether the user asked for several, so that the output's shape does not depend on what is found. */
  many: boolean;
  isLive(target: string): boolean;
  only: string[] | undefined;
}

const splitIds = (list: string): string[] => list.match(/[^\s,]+/g) ?? [];

/** A mistyped full id counts too, so that it is refused as a check and not as a folder. */
function namesChecks(operand: string): boolean {
  const names = localEntries(loadPolicy("v2")).map(({ check_id }) => check_id.split(".")[1]);
  const isId = (id: string): boolean =>
    /^(static|runtime|semantic)\.[\w-]+$/i.test(id) || names.includes(id.replaceAll("-", "_"));
  return operand !== "" && !existsSync(operand) && splitIds(operand).every(isId);
}

const isAddress = (target: string): boolean => /^\s*https?:\/\//i.test(target);

/** The reference exits 1 on these, where other usage errors exit 2. */
function refuseMixedModes(targets: string[], flags: ValidateFlags): void {
  const { url } = flags;
  if (url !== undefined && !targets.every(isAddress)) {
    throw new OpenEnvError("Cannot combine a local path argument with --url.", { fix: "Give one or the other." });
  }
  if (url !== undefined && targets.some((target) => target !== url)) {
    throw new OpenEnvError("Conflicting runtime targets: the argument and --url differ.", {
      fix: "Give one address, or several as arguments without --url.",
    });
  }
  const forPackages = {
    "--local": flags.local,
    "--cleanup-images": flags.cleanupImages,
    "--only": flags.only,
    "--fix": flags.fix,
  };
  const [flag] = Object.entries(forPackages).find(([, value]) => value) ?? [];
  if (flag && (url !== undefined || targets.some(isAddress))) {
    throw new OpenEnvError(`${flag} cannot be combined with a running URL.`, { fix: `Leave out ${flag}.` });
  }
}

/** Sorts the arguments into check ids and targets, since `--only A B my-env` holds both. */
export function selectTargets(operands: string[], flags: ValidateFlags, work: WorkOptions): Selection {
  const isIds = (operand: string): boolean => Boolean(flags.only) && namesChecks(operand);
  const only = flags.only && [...flags.only, ...operands.filter(isIds)].flatMap(splitIds);
  if (only?.length === 0) throw new UsageError("--only names no check.", "`openenv explain` lists them.");
  const given = operands.filter((operand) => !isIds(operand));
  refuseMixedModes(given, flags);
  if (flags.url !== undefined) return { targets: [flags.url], many: false, isLive: () => true, only };

  const named = given.length > 0 ? given : [flags.recursive ? "." : process.cwd()];
  const found = named.flatMap((target) =>
    flags.recursive && !isAddress(target) ? findPackages(target, work) : target,
  );
  const distinct = new Map<string, string>();
  for (const target of found) {
    const key = isAddress(target) ? target : resolve(target);
    if (!distinct.has(key)) distinct.set(key, target);
  }
  return {
    targets: [...distinct.values()],
    many: named.length > 1 || Boolean(flags.recursive),
    isLive: isAddress,
    only,
  };
}
