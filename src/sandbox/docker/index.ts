import type { WorkOptions } from "../../support/progress.js";
import { ProviderUnavailable } from "../errors.js";
import type { Provider } from "../provider.js";

export async function openDockerProvider(_options: WorkOptions = {}): Promise<Provider> {
  throw new ProviderUnavailable("The docker provider is not built yet.");
}
