import { describeFaults } from "../../catalogue/run.js";

describeFaults("semantic.verifier_determinism");
