import assert from "node:assert/strict";
import { test } from "node:test";
import { environment } from "../src/environment.js";
import { connect } from "../vendor/openenv.js";

async function playByHalving(seed: number) {
  // Given the environment itself, `connect` plays it in this process.
  await using client = await connect(environment);
  let result = await client.reset({ seed });
  const guesses: number[] = [];
  let [low, high] = [1, 100];
  while (!result.done) {
    const guess = Math.floor((low + high) / 2);
    guesses.push(guess);
    result = await client.step({ guess });
    [low, high] = result.observation.hint === "higher" ? [guess + 1, high] : [low, guess - 1];
  }
  return { guesses, reward: result.reward };
}

test("halving always wins", async () => {
  for (let seed = 0; seed < 100; seed++) assert.equal((await playByHalving(seed)).reward, 1);
});

test("one seed gives one episode", async () => {
  assert.deepEqual(await playByHalving(7), await playByHalving(7));
});

test("running out of guesses pays nothing", async () => {
  await using client = await connect(environment);
  await client.reset({ seed: 7 });
  for (let left = 6; left >= 0; left--) {
    const { reward, done } = await client.step({ guess: 1 });
    assert.deepEqual({ reward, done }, { reward: 0, done: left === 0 });
  }
});
