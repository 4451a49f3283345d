import { oracleFile, playerOf } from "../../play/players/oracle-script.js";
import type { CheckContext } from "../check.js";
import { declaredLaunch, startSandbox, wireOptions } from "../evidence/server.js";
import type { Player } from "./play.js";

export interface OracleScript extends AsyncDisposable {
  /** Starts the script for one episode. `end` lets it go. */
  begin(seed: number): Promise<{ player: Player; end(): void }>;
}

/** Copies the script into an idle sandbox of the image, apart from the server whose rewards it must earn. */
export async function stageOracleScript(context: CheckContext, location: string): Promise<OracleScript> {
  const file = oracleFile(context.package, location);
  const declared = await declaredLaunch(context);
  const sandbox = await startSandbox(context, { ...declared, port: undefined, idle: true, files: [file] });
  return {
    async begin(seed) {
      const script = await sandbox.spawn([file.path], { env: { OPENENV_SEED: String(seed) }, signal: context.signal });
      return { player: playerOf(script, location, wireOptions(context).timeoutMs), end: () => script.stdin.end() };
    },
    // The run waits for the removal as it ends; no verdict needs to.
    [Symbol.asyncDispose]: async () => void sandbox.stop().catch(() => {}),
  };
}
