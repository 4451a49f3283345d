import { servedPackage } from "../served-package.js";

const broken = (name, sees, changes) => ({ name, fails: "static.manifest", sees, files: () => servedPackage(changes) });

export const cases = [
  broken("no validation block", /no `validation:` block/, { manifest: { validation: undefined } }),
  broken("a reward range that runs backwards", /reward\.range: must be strictly increasing/, {
    validation: { reward: { range: [1, 0] } },
  }),
  broken("a misspelt network key, which would leave the package public", /did you mean `network`/, {
    validation: { netwrok: { mode: "no-network" } },
  }),
  broken("a floor margin too small to mean anything", /floor_margin: 0\.01 is below/, {
    validation: { reward: { floor_margin: 0.01 } },
  }),
];
