import { plural } from "../../../support/text.js";
import { defineCheck, pass } from "../../check.js";
import { builtImage } from "../../evidence/built-image.js";
import { declaredAppFindings } from "../../evidence/declared-app.js";
import { measuredEpisode } from "../../evidence/plan-episode.js";
import { portOf } from "../../evidence/server.js";
import { stepsOf } from "../../evidence/transcript.js";
import { taskStartup } from "../../trials/runtime-checks.js";

export const startup = defineCheck({
  id: "runtime.startup",
  async run(context) {
    const steps = stepsOf((await measuredEpisode(context)).exchanges).length;
    const { name } = await context.provider();
    const { port, origin } = portOf(context);
    const measured = { provider: name, image_ref: await builtImage(context), port: { value: port, origin }, steps };
    return pass(
      `The server started, and answered a reset and ${plural(steps, "step")}.`,
      measured,
      await declaredAppFindings(context),
    );
  },
  runOnTask: taskStartup,
});
