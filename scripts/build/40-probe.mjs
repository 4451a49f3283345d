// The recipe and scripts of the Docker provider's own image.
import { cpSync } from "node:fs";

cpSync("src/sandbox/docker/probe", "dist/probe", { recursive: true });
