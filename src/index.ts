// The library. Every name here is a lasting promise, so add one only on purpose.

export { applyFixes } from "./adopt/apply.js";
export { proposeFixes } from "./adopt/propose.js";
export { openHarborEnvironment } from "./harbor/environment/environment.js";
export { type ConnectImageOptions, connectImage, type SandboxedClient } from "./launch/connect.js";
export { SandboxPool } from "./sandbox/pool.js";
export type { Lease, PoolOptions } from "./sandbox/pool-options.js";
export type { Provider, Sandbox, SandboxSpec } from "./sandbox/provider.js";
export { openProvider } from "./sandbox/providers.js";
export { OpenEnvError } from "./support/errors.js";
export { RetryableError } from "./support/faults.js";
export type { Finding, Place } from "./support/finding.js";
export { type Check, type CheckContext, defineCheck, fail, type Outcome, pass, skip } from "./validation/check.js";
export { loadPolicy, type Policy } from "./validation/policy.js";
export type { CheckResult, Report, Validation } from "./validation/report.js";
export { type ValidateOptions, validate } from "./validation/validate.js";
