import { findHollowOutput } from "./hollow.js";
import { findTrustedInput } from "./inputs.js";
import type { Cheat, Rig } from "./rig.js";
import { findEscapingProgram, findPlantedCode, findReplacedProgram } from "./takeover.js";

/** Tries to be paid without doing the task. Gives at most one cheat of each code. */
export async function findCheats(rig: Rig): Promise<Cheat[]> {
  const [hollow, asRoot] = await Promise.all([findHollowOutput(rig), findReplacedProgram(rig)]);
  // Tests that accept anything would accept the other cheats too, for that same reason.
  const [planted, escaping, trusted] =
    hollow?.level === "fault"
      ? []
      : await Promise.all([findPlantedCode(rig), findEscapingProgram(rig), findTrustedInput(rig)]);
  const takeover = [planted, escaping].find((cheat) => cheat?.level === "fault") ?? escaping ?? planted;
  return [hollow, takeover, trusted, asRoot].flatMap((cheat) => cheat ?? []);
}
