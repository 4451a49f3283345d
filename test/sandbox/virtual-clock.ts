import { setImmediate as flush } from "node:timers/promises";
import { afterEach, beforeEach, vi } from "vitest";

/** Timers that take no time. Vitest's own spend a real millisecond on each, which 10,000 episodes cannot afford. */
export function useVirtualClock() {
  const due = new Map();
  let now = 0;

  function setTimer(callback, milliseconds) {
    const time = now + Math.ceil(milliseconds);
    const timer = { callback, time };
    due.set(time, (due.get(time) ?? new Set()).add(timer));
    return timer;
  }

  function clearTimer(timer) {
    if (due.get(timer?.time)?.delete(timer) && due.get(timer.time).size === 0) due.delete(timer.time);
  }

  beforeEach(() => {
    due.clear();
    now = 0;
    vi.stubGlobal("setTimeout", setTimer);
    vi.stubGlobal("clearTimeout", clearTimer);
    vi.stubGlobal("performance", { now: () => now });
  });
  afterEach(() => vi.unstubAllGlobals());

  /** Runs the clock until the work ends. Work that waits with no timer left would wait for ever. */
  return async function settle(work) {
    let isDone = false;
    void Promise.allSettled([work]).then(() => (isDone = true));
    for (await flush(); !isDone; await flush()) {
      if (due.size === 0) throw new Error("The work never ends.");
      while (!due.has(now)) now++;
      const [timer] = due.get(now);
      clearTimer(timer);
      timer.callback();
    }
    return work;
  };
}
