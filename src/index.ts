export { OpenEnvError } from "./support/errors.js";
