import { describeFaults } from "../../catalogue/run.js";

describeFaults("semantic.replayability");
