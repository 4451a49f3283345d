import { dependencyPinning } from "./dependency-pinning.js";
import { imageHygiene } from "./image-hygiene.js";
import { layout } from "./layout.js";
import { manifest } from "./manifest.js";
import { ociLabels } from "./oci-labels.js";
import { reproducibleBuild } from "./reproducible-build.js";
import { resourceDeclaration } from "./resource-declaration.js";
import { sbom } from "./sbom.js";
import { taskDistributionPinning } from "./task-distribution-pinning.js";
import { timeoutCeiling } from "./timeout-ceiling.js";

export const checks = [
  manifest,
  reproducibleBuild,
  imageHygiene,
  layout,
  sbom,
  ociLabels,
  resourceDeclaration,
  timeoutCeiling,
  dependencyPinning,
  taskDistributionPinning,
];
