import { describeFaults } from "../../catalogue/run.js";

describeFaults("static.manifest");
