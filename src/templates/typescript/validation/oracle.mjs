#!/usr/bin/env node
// A perfect player, which shows that the full reward can be earned.
// The validator writes one JSON result a line, the reset's first, and reads one action a line.
import { createInterface } from "node:readline";

let [low, high, guess] = [1, 100, 0];
for await (const line of createInterface({ input: process.stdin })) {
  const { observation, reset } = JSON.parse(line);
  if (reset) [low, high] = [1, 100];
  if (observation.hint === "higher") low = guess + 1;
  if (observation.hint === "lower") high = guess - 1;
  guess = Math.floor((low + high) / 2);
  console.log(JSON.stringify({ guess }));
}
