import { cases as casework } from "../../catalogue/cases/casework.js";
import { cases as games } from "../../catalogue/cases/games.js";
import { cases as guessing } from "../../catalogue/cases/guessing.js";
import { cases } from "../../catalogue/cases/near-wins.js";
import { cases as parts } from "../../catalogue/cases/parts.js";
import { cases as queues } from "../../catalogue/cases/queues.js";
import { cases as records } from "../../catalogue/cases/records.js";
import { cases as rules } from "../../catalogue/cases/rules.js";
import { cases as shortcuts } from "../../catalogue/cases/shortcuts.js";
import { cases as slips } from "../../catalogue/cases/slips.js";
import { cases as tools } from "../../catalogue/cases/tools.js";
import { describeSound } from "../../catalogue/run.js";

describeSound("graders without the fault near a win", [
  ...cases,
  ...rules,
  ...games,
  ...guessing,
  ...shortcuts,
  ...records,
  ...slips,
  ...parts,
  ...queues,
  ...tools,
  ...casework,
]);
