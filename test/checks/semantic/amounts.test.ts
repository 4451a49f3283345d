/** @module-tag long */
// Ways around the amount for each record that the task may mean to allow.
import { expect, it } from "vitest";
import { ALL_RIGHT, invoices } from "../../catalogue/cases/casework.js";
import { findingsOf } from "../../catalogue/run.js";

const floorGap = async (files) => (await findingsOf("semantic.floor_gap", files)).join("\n");

it("warns where amounts may go to any record", async () => {
  const sorted = (map) => `String([...${map}.values()].sort())`;
  const grade = `${sorted("done")} === ${sorted("want")} && ids.every((id) => typeof done.get(id) === typeof want.get(id))`;
  expect(await floorGap(invoices(grade))).toMatch(/^warning reward.near_miss: Giving each record the amount/m);
});

it("warns of a tool that takes a record out of what is graded", async () => {
  const deleting = (isExcused) =>
    invoices(
      `${ALL_RIGHT} || (${isExcused} && ids.every((id) => isRight(id) || (done.get(id) === "delete" && want.get(id) > 0)))`,
      { tools: ["delete"] },
    );
  expect(await floorGap(deleting(true))).toMatch(/^warning reward.tampering: Taking a step like \{"tool":"delete"/m);
  expect(await floorGap(deleting(false))).toBe("");
});
