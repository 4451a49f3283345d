import { readCard } from "../../../package/card/card.js";
import { cardProblems } from "../../../package/card/problems.js";
import { readDockerfile } from "../../../package/dockerfile/dockerfile.js";
import { missingCopySources } from "../../../package/files/missing-sources.js";
import { unlessUnreadable } from "../../../package/files/read.js";
import { isServed } from "../../../package/manifest/manifest.js";
import { findPort } from "../../../package/port.js";
import type { Finding } from "../../../support/finding.js";
import { type CheckContext, defineCheck, passUnless } from "../../check.js";
import { archivesOf } from "../../image/clutter.js";
import { imageContents } from "../../image/contents.js";
import { judgeFilesAndImage } from "./files-and-image.js";

function copyFindings({ package: source, build }: CheckContext): Finding[] {
  const dockerfile = readDockerfile(source, build.buildArgs);
  if (dockerfile?.stages.length === 0) {
    return [
      {
        code: "layout.no_from",
        at: { file: dockerfile.file },
        message: "has no FROM, so it builds nothing",
        fix: "Start it with `FROM <image>`.",
      },
    ];
  }
  return missingCopySources(source, build.buildArgs);
}

function portFindings({ package: source, build }: CheckContext): Finding[] {
  const { port, origin, claims } = findPort(source, build.buildArgs);
  return claims
    .filter((claim) => claim.port !== port)
    .map(({ at, by, port: claimed, source }) => ({
      code: "layout.port",
      at,
      message: `${by}${source === "card-default" ? ", means port" : " gives"} ${claimed}, but ${origin} gives ${port}`,
      fix: source === "card-default" ? `Add \`app_port: ${port}\` to the card.` : "Use one port everywhere.",
    }));
}

function cardFindings({ package: source }: CheckContext): Finding[] {
  const card = readCard(source);
  return card ? cardProblems(card).map(({ key: _, ...finding }) => ({ ...finding, fixable: true })) : [];
}

export const layout = defineCheck({
  id: "static.layout",
  run(context) {
    const served = isServed(context.manifest);
    const inFiles = (served ? [copyFindings, portFindings, cardFindings] : [copyFindings]).flatMap((find) =>
      unlessUnreadable(
        () => find(context),
        (fault) => [fault],
      ),
    );
    return judgeFilesAndImage(inFiles, async () => {
      const archives = archivesOf(await imageContents(context));
      const seen = `The build adds no archive and finds all that it copies${served ? "; the port and the Space card are in order" : ""}.`;
      return passUnless(archives, seen, { archives: archives.length });
    });
  },
});
