import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { peer } from "./peers.js";

const executablePath =
  process.env.TEST_BROWSER ??
  (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => ["chromium", "google-chrome"].map((name) => join(folder, name)))
    .find(existsSync);

export const browser = peer("Chromium, on PATH or in TEST_BROWSER", () => executablePath);

/** A headless Chromium that makes no requests of its own. Close it, or hold it with `await using`. */
export async function launchBrowser() {
  const { chromium } = await import("playwright-core");
  return chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
  });
}
