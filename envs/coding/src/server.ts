import { serve } from "openenv-cli/runtime";
import { codingEnvironment } from "./environment.js";

await serve(codingEnvironment(process.env.ADDITIONAL_IMPORTS?.match(/[^\s,]+/g) ?? []));
