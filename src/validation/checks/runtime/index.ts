import { episodeDeterminism } from "./episode-determinism.js";
import { episodeIsolation } from "./episode-isolation.js";
import { hostContainment } from "./host-containment.js";
import { networkPolicy } from "./network-policy.js";
import { observationSchema } from "./observation-schema.js";
import { oracleContainment } from "./oracle-containment.js";
import { resourceBounds } from "./resource-bounds.js";
import { rewardAttribution } from "./reward-attribution.js";
import { rewardWellFormed } from "./reward-well-formed.js";
import { rubricIntrospectable } from "./rubric-introspectable.js";
import { seedControl } from "./seed-control.js";
import { startup } from "./startup.js";
import { stateContract } from "./state-contract.js";
import { taskDeclarationAccuracy } from "./task-declaration-accuracy.js";
import { toolDeclarationAccuracy } from "./tool-declaration-accuracy.js";
import { trajectoryRecord } from "./trajectory-record.js";

export const checks = [
  startup,
  rewardWellFormed,
  rubricIntrospectable,
  observationSchema,
  stateContract,
  trajectoryRecord,
  rewardAttribution,
  toolDeclarationAccuracy,
  taskDeclarationAccuracy,
  seedControl,
  episodeDeterminism,
  networkPolicy,
  hostContainment,
  resourceBounds,
  episodeIsolation,
  oracleContainment,
];
