import type { WorkOptions } from "../../support/progress.js";
import { ProviderUnavailable } from "../errors.js";
import type { Provider } from "../provider.js";

export async function openNovitaProvider(_options: WorkOptions = {}): Promise<Provider> {
  throw new ProviderUnavailable("The novita provider is not built yet.");
}
