import { get } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

const isHealthy = (port) =>
  new Promise((resolve) => {
    get({ host: "127.0.0.1", port, path: "/health", agent: false }, (response) =>
      resolve(response.resume().statusCode === 200),
    ).on("error", () => resolve(false));
  });

export async function untilHealthy(port, pauseMs) {
  const giveUpAt = Date.now() + 60_000;
  while (!(await isHealthy(port))) {
    if (Date.now() > giveUpAt) throw new Error(`Nothing became healthy on port ${port}.`);
    await sleep(pauseMs);
  }
}
