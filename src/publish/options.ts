import type { HubOptions } from "../hub/hub.js";
import type { BuildSettings } from "../sandbox/provider.js";
import { UsageError } from "../support/errors.js";
import type { Level } from "../validation/policy.js";

/** What can be set on a Space, besides its files. */
export interface SpaceSettings {
  private?: boolean | undefined;
  /** A flavour of the Hub's, such as `t4-medium`. */
  hardware?: string | undefined;
  /** Anyone who can see the Space can read these. */
  variables?: Record<string, string> | undefined;
  secrets?: Record<string, string> | undefined;
  /** A file of `KEY=VALUE` lines; `secrets` overrides it. */
  secretsFile?: string | undefined;
  /** Whether to wait until the Space runs, and check it. Default: true. */
  wait?: boolean | undefined;
}

export interface PushOptions extends HubOptions, SpaceSettings {
  /** Only list and check what would go. */
  dryRun?: boolean | undefined;
  /** Push only if validation up to this level does not fail. */
  validate?: Level | undefined;
  /** A file of more ignore rules, relative to the package. */
  exclude?: string | undefined;
  /** Places, as `FILE:LINE`, that only look like secrets. */
  allowSecrets?: string[] | undefined;
  baseImage?: string | undefined;
  /** Turns the server's page at `/web` on or off. Default: on for a Space, and as it is for a registry. */
  interface?: boolean | undefined;
  build?: BuildSettings | undefined;

  /** `name` or `owner/name`. Default: the manifest's name, under the token's user. */
  repoId?: string | undefined;
  createPr?: boolean | undefined;
  /** Patterns for files of the Space to remove. */
  delete?: string[] | undefined;
  /** Above 1, deploys `name-1` to `name-N`. */
  count?: number | undefined;

  /** Pushes an image to `registry/name` instead of a Space. */
  registry?: string | undefined;
  /** Default: the manifest's version, and `latest`. */
  tags?: string[] | undefined;
  /** Keeps the validation report and the SBOM beside the image. */
  attachReports?: boolean | undefined;
  /** Pushes without starting the image first, as one must where this machine cannot run it. */
  skipStart?: boolean | undefined;
}

const isGiven = (value: unknown): boolean =>
  typeof value === "object" ? Object.keys(value ?? {}).length > 0 : value !== undefined && value !== false;

function refuse(flags: Record<string, unknown>, reason: string, fix: string): void {
  const given = Object.keys(flags).filter((flag) => isGiven(flags[flag]));
  if (given.length > 0) throw new UsageError(`${given.join(" and ")} cannot be used ${reason}.`, fix);
}

/** Refuses every option that would have no effect, since ignoring one leaves the user believing that it had. */
export function checkPushOptions(options: PushOptions): void {
  const { build, baseImage } = options;
  if (baseImage !== undefined && !/^\w[\w.:/@-]*$/.test(baseImage)) {
    throw new UsageError("--base-image is not the name of an image.", "Write it as in FROM, such as python:3.12-slim.");
  }
  const settings = {
    "--private": options.private,
    "--hardware": options.hardware,
    "--env-var": options.variables,
    "--secret": options.secrets,
    "--secrets-file": options.secretsFile,
    "--count": (options.count ?? 1) > 1,
  };
  if (options.registry !== undefined) {
    const forSpaces = {
      ...settings,
      "--repo-id": options.repoId,
      "--create-pr": options.createPr,
      "--delete": options.delete,
      "--no-wait": options.wait === false,
    };
    refuse(forSpaces, "with --registry", "That is for a Space: leave it out, or push without --registry.");
    return;
  }
  const forImages = {
    "--tag": options.tags,
    "--platform": build?.platform,
    "--attach-reports": options.attachReports,
    "--skip-start": options.skipStart,
  };
  refuse(forImages, "without --registry", "That is for an image: leave it out, or add --registry PREFIX.");
  refuse(
    { "--build-arg": build?.buildArgs },
    "for a Space, which the Hub builds",
    "Use --env-var: a Space's variables reach its build as build arguments.",
  );
  if (!options.validate) {
    refuse({ "--build-network": build?.network }, "for a Space, which the Hub builds", "Leave it out.");
  }
  if (options.createPr) {
    refuse(settings, "with --create-pr", "A pull request changes only the files of one Space: leave it out.");
  }
}
