import { describeFaults } from "../../catalogue/run.js";

describeFaults("semantic.oracle_max");
