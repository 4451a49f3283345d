import { describeFaults } from "../../catalogue/run.js";

describeFaults("semantic.resource_envelope");
