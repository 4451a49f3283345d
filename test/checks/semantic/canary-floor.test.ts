import { describeFaults } from "../../catalogue/run.js";

describeFaults("semantic.canary_floor");
