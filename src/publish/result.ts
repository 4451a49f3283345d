import { totalBytes } from "../hub/outgoing.js";
import type { LeftOut } from "../package/files/walk.js";
import type { Release } from "./release.js";

/** What went, or would go. The keys are those of `push --json`. */
interface Shipment {
  /** A Space's id or an image's name. */
  target: string;
  dry_run: boolean;
  files: { path: string; size: number }[];
  bytes: number;
  left_out: LeftOut[];
  warnings: string[];
}

export interface SpaceStatus {
  id: string;
  /** Its page on the Hub. */
  page: string;
  private: boolean;
  /** The server's address, once it has been seen to work. */
  url: string | null;
}

export interface PushedSpace extends SpaceStatus {
  created: boolean;
  /** Null when nothing changed, and for a pull request. */
  commit: string | null;
  pull_request: string | null;
  uploaded: string[];
  deleted: string[];
}

export interface SpacePush extends Shipment {
  kind: "space";
  /** Empty in a dry run. */
  spaces: PushedSpace[];
}

export interface ImagePush extends Shipment {
  kind: "registry";
  tags: string[];
  /** This and what follows are null in a dry run. */
  image_id: string | null;
  /** Such as `linux/amd64`. */
  platform: string | null;
  digest: string | null;
  /** `target@digest`. */
  reference: string | null;
  /** The image that holds the report and the SBOM. */
  reports: string | null;
}

export type PushResult = SpacePush | ImagePush;

export const shipment = (release: Release, target: string, files: Shipment["files"], dryRun = false): Shipment => ({
  target,
  dry_run: dryRun,
  files: files.map(({ path, size }) => ({ path, size })),
  bytes: totalBytes(files),
  left_out: release.leftOut,
  warnings: release.warnings,
});
