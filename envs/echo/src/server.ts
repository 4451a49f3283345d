import { serve } from "openenv-cli/runtime";
import { environment } from "./environment.js";

await serve(environment);
