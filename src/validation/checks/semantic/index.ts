import { canaryFloor } from "./canary-floor.js";
import { floorGap } from "./floor-gap.js";
import { noSolutionLeakage } from "./no-solution-leakage.js";
import { oracleMax } from "./oracle-max.js";
import { replayability } from "./replayability.js";
import { resourceEnvelope } from "./resource-envelope.js";
import { verifierDeterminism } from "./verifier-determinism.js";
import { verifierPortability } from "./verifier-portability.js";

export const checks = [
  oracleMax,
  floorGap,
  canaryFloor,
  noSolutionLeakage,
  verifierDeterminism,
  verifierPortability,
  resourceEnvelope,
  replayability,
];
