import { describe } from "vitest";
import { openProvider } from "../../src/sandbox/providers.js";
import { describeWith, engine } from "../support/peers.js";
import { describeContract } from "./contract.js";

describe("process", () => describeContract(() => openProvider("process"), { runsImages: false }));

describeWith([engine], "docker", () => describeContract(() => openProvider("docker")));
