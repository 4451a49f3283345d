import { describeFaults } from "../../catalogue/run.js";

describeFaults("semantic.floor_gap");
