import { afterAll, beforeAll, onTestFinished } from "vitest";
import { z } from "zod";
import { push } from "../../src/publish/push.js";
import { defineEnvironment, serve } from "../../src/runtime/index.js";
import { servedPackage } from "../catalogue/served-package.js";
import { folderWith } from "./folders.js";
import { startHub, TOKENS } from "./hub/index.js";

/** Looks like a real token to a scanner, and is none. */
export const LEAKED_TOKEN = ["hf", "Zk3Qw9Lm2Vb7Tn5Rc8Hd4Jf6Gs1Py0AbCd"].join("_");

export const LFS_POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${"0".repeat(64)}\nsize 48213\n`;

export const PNG = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");

/** A sound package named `sums`, with these files added, replaced or, as `undefined`, removed. */
export const packageWith = (files = {}, options = {}) => folderWith(servedPackage({ ...options, files }));

/**
 * Returns a function that gives one test a Hub of its own, on which every Space that builds leads to one running
 * server. `hub.push` is the library's `push`, aimed at it.
 */
export function useHubs() {
  let server: Awaited<ReturnType<typeof serve>>;
  beforeAll(async () => {
    const environment = defineEnvironment({
      name: "sums",
      action: z.object({ answer: z.string() }),
      observation: z.object({ question: z.string() }),
      reset: () => ({ state: {}, observation: { question: "1 + 1" } }),
      step: () => ({ observation: { question: "" }, reward: 0, done: true }),
    });
    server = await serve(environment, { host: "127.0.0.1", port: 0, handleSignals: false, log() {} });
  });
  afterAll(() => server.close());

  return async (settings = {}) => {
    const hub = await startHub({ deploy: () => ({ url: server.url }), ...settings });
    onTestFinished(() => hub[Symbol.asyncDispose]());
    const access = { endpoint: hub.url, token: TOKENS.author };
    return Object.assign(hub, {
      access,
      serverUrl: server.url,
      push: (folder, options = {}) => push(folder, { ...access, wait: false, ...options }),
    });
  };
}

/** The message and the fix of the error that a promise is rejected with. */
export const failureOf = (promise) =>
  promise.then(
    () => Promise.reject(new Error("It did not fail.")),
    (error) => `${error.message}\n${error.fix ?? ""}`,
  );

export const dryRun = (folder, options) => push(folder, { dryRun: true, ...options });
export const pathsOf = ({ files }) => files.map(({ path }) => path);
