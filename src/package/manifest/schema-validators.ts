// The build swaps this module for the same validators compiled ahead of time, since compiling costs more than a
// whole static run.
import type { ValidateFunction } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import { readSchema } from "./schemas.js";

const ajv = new Ajv2020({ allErrors: true, useDefaults: true, allowUnionTypes: true });

export const manifestV1: ValidateFunction = ajv.compile(readSchema("manifest-v1"));
export const manifestV2: ValidateFunction = ajv.compile(readSchema("manifest-v2"));
export const packageOptions: ValidateFunction = ajv.compile(readSchema("options"));
export const policyFile: ValidateFunction = ajv.compile(readSchema("policy"));
export const runtimePlan: ValidateFunction = ajv.compile(readSchema("runtime-plan"));
export const replayPlan: ValidateFunction = ajv.compile(readSchema("replay-plan"));
