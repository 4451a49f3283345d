import { afterEach, describe, expect, it, vi } from "vitest";
import { withPeaks } from "../../../src/validation/evidence/usage.js";
import { describeFaults, resultOf } from "../../catalogue/run.js";
import { servedPackage } from "../../catalogue/served-package.js";

describeFaults("semantic.resource_envelope");

describe("semantic.resource_envelope", () => {
  afterEach(() => vi.restoreAllMocks());

  it("skips where use cannot be measured", async () => {
    const result = await resultOf("semantic.resource_envelope", servedPackage());
    expect(result).toMatchObject({ status: "skip", remediation: "Run with --sandbox docker." });
  });

  it("averages CPU over a second, and leaves the start out", async () => {
    // Readings half a second apart, on a clock of the test's own: how much CPU a real engine grants depends on its load.
    const readings = [9, 9.1, 10.1, 10.6, 10.6];
    let [taken, looks] = [0, 0];
    // The clock is read before and after each reading.
    vi.spyOn(performance, "now").mockImplementation(() => Math.floor(looks++ / 2) * 500);
    const sandbox = { usage: async () => ({ cpuSeconds: readings[taken++], memoryBytes: 2 ** 20 }) };
    const { peaks } = await withPeaks(sandbox, () => vi.waitUntil(() => taken >= readings.length, 200_000));
    expect(peaks).toEqual({ cpu: expect.closeTo(1.5), memory_mb: 1 });
  });
});
