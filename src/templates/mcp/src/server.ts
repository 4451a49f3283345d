import { serve } from "../vendor/openenv.js";
import { environment } from "./environment.js";

// Listens on HOST and PORT: 127.0.0.1 and 8000, unless they are set.
await serve(environment);
