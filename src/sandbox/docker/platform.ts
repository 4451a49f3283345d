import type { ImageInspectInfo } from "dockerode";
import { ProviderUnavailable } from "../../support/faults.js";

export const NO_SUCH_PLATFORM =
  /no match(ing manifest)? for (platform|linux\/)|no image found in (image index|manifest list) for arch|does not (match|provide) the specified platform/i;
export const WRONG_PROCESSOR = /exec format error/i;

const ALIASES: Record<string, string> = {
  x86_64: "amd64",
  "x86-64": "amd64",
  aarch64: "arm64",
  armv7l: "arm",
  i386: "386",
  i686: "386",
};

/** Of `linux/arm64/v8`, `amd64` or `x86_64`, under the name that images give it. Undefined for a bare `linux`. */
export function architectureOf(platform: string | undefined): string | undefined {
  const name = platform
    ?.toLowerCase()
    .replace(/^linux(\/|$)/, "")
    .split("/")[0];
  return name ? (ALIASES[name] ?? name) : undefined;
}

export const platformOf = ({ Os, Architecture, Variant }: ImageInspectInfo): string =>
  [Os, Architecture, Variant].filter(Boolean).join("/");

/** An image exists, but not for the processor that was asked for. That is no fault of a package. */
export function missingPlatform(subject: string, wanted: string): ProviderUnavailable {
  const other = architectureOf(wanted) === "amd64" ? "linux/arm64" : "linux/amd64";
  return new ProviderUnavailable(`${subject} is not published for ${wanted}.`, {
    fix: `Name a platform that it has, as in --platform ${other}. DOCKER_DEFAULT_PLATFORM does that for every command.`,
  });
}

export const missingEmulator = (platform: string): ProviderUnavailable =>
  new ProviderUnavailable(`This engine cannot run programs for ${platform}.`, {
    fix: "Give it an emulator (Docker Desktop has one; on Linux, install qemu-user-static), or use a machine of that kind.",
  });

export const ownPlatform = ({ info }: { info: { architecture: string } }): string => `linux/${info.architecture}`;
