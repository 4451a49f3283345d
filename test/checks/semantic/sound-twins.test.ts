import { cases } from "../../catalogue/cases/search.js";
import { describeSound } from "../../catalogue/run.js";

describeSound("graders without the fault", cases);
