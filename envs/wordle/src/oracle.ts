#!/usr/bin/env node
// Wins from the feedback alone. The build joins it with the word list into validation/oracle.mjs.
import { createInterface } from "node:readline";
import { nextGuess } from "./solver.js";

const FEEDBACK = /^((?:[A-Z] ){4}[A-Z])\n((?:[GYX] ){4}[GYX])$/gm;

for await (const line of createInterface({ input: process.stdin })) {
  const { observation } = JSON.parse(line);
  const transcript: string = observation.messages[0].content;
  const clues = [...transcript.matchAll(FEEDBACK)].map(([, letters = "", marks = ""]) => ({
    guess: letters.replaceAll(" ", "").toLowerCase(),
    marks: marks.replaceAll(" ", ""),
  }));
  console.log(JSON.stringify({ message: `[${nextGuess(clues)}]` }));
}
