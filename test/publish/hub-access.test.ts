import { join } from "node:path";
import { expect, it } from "vitest";
import { findHubToken, hubEndpoint, requireHubToken } from "../../src/support/hub-access.js";
import { folderWith } from "../support/folders.js";

it("looks for the token in the order of the Hub's own tools", () => {
  const folder = folderWith({
    "huggingface/token": "hf_cache\n",
    "home/token": "\uFEFFhf_home\r\n",
    file: " hf_file ",
  });
  const env = {};
  for (const [name, value, expected] of [
    ["XDG_CACHE_HOME", folder, "hf_cache"],
    ["HF_HOME", join(folder, "home"), "hf_home"],
    ["HF_TOKEN_PATH", join(folder, "file"), "hf_file"],
    ["HF_TOKEN", " ", "hf_file"],
    ["HUGGING_FACE_HUB_TOKEN", "hf_old", "hf_old"],
    ["HF_TOKEN", "hf_new\n", "hf_new"],
  ]) {
    env[name] = value;
    expect(findHubToken(env).value).toBe(expected);
  }
});

it("says where a bad token came from, without showing it", () => {
  expect(() => findHubToken({ HF_TOKEN: "hf_a\nb" })).toThrow(/^HF_TOKEN does not hold a Hugging Face token[^\n]*$/);
  expect(() => requireHubToken({ HF_HOME: folderWith() })).toThrow("No Hugging Face token");
});

it("takes the endpoint from HF_ENDPOINT", () => {
  expect(hubEndpoint({ HF_ENDPOINT: "http://127.0.0.1:1/" })).toBe("http://127.0.0.1:1");
  expect(() => hubEndpoint({ HF_ENDPOINT: "localhost:1" })).toThrow("HF_ENDPOINT");
});
