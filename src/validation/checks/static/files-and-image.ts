import type { Finding } from "../../../support/finding.js";
import { fail, type Outcome } from "../../check.js";
import { outcomeOf } from "../../outcome-of.js";

/** For a check that judges both the files and the image: faults in the files count even where there is no image. */
export async function judgeFilesAndImage(inFiles: Finding[], judgeImage: () => Promise<Outcome>): Promise<Outcome> {
  if (inFiles.length === 0) return judgeImage();
  try {
    const { status, findings, measured } = await judgeImage();
    return fail([...inFiles, ...(status === "fail" ? findings : [])], measured);
  } catch (error) {
    return { ...fail(inFiles), ifWaived: outcomeOf(error) };
  }
}
