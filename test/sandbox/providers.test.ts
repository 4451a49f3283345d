import { expect, it } from "vitest";
import { openProvider } from "../../src/sandbox/providers.js";

it.each(["podman", "constructor", "__proto__"])("there is no provider %s", async (kind) => {
  await expect(openProvider(kind)).rejects.toMatchObject({
    message: `There is no provider "${kind}".`,
    fix: "Choose one of docker, process, kubernetes, novita.",
  });
});
