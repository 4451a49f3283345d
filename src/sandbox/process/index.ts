import type { WorkOptions } from "../../support/progress.js";
import { ProviderUnavailable } from "../errors.js";
import type { Provider } from "../provider.js";

export async function openProcessProvider(_options: WorkOptions = {}): Promise<Provider> {
  throw new ProviderUnavailable("The process provider is not built yet.");
}
