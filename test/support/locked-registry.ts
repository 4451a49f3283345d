import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { folderWith } from "./folders.js";
import { peer } from "./peers.js";

export const ACCOUNT = { user: "author", password: "open-sesame" };
/** The password above under bcrypt, the only form that the registry reads. */
const HASHED_PASSWORD = "$2b$04$1tu/z0zY3F/AqqjP4Ukmdu0FcJTPStWA.nunNGec4qTj72K1NDJnO";

export const registryProgram = peer(
  "the docker-registry program",
  () => spawnSync("docker-registry", ["--version"]).status === 0,
);

/** A real registry of the test's own, on loopback, that admits only `ACCOUNT`. */
export async function startLockedRegistry() {
  const folder = folderWith({ htpasswd: `${ACCOUNT.user}:${HASHED_PASSWORD}\n`, "config.yml": "version: 0.1" });
  const env = {
    REGISTRY_HTTP_ADDR: "127.0.0.1:0",
    REGISTRY_STORAGE_FILESYSTEM_ROOTDIRECTORY: join(folder, "data"),
    REGISTRY_AUTH_HTPASSWD_REALM: "test",
    REGISTRY_AUTH_HTPASSWD_PATH: join(folder, "htpasswd"),
  };
  const server = spawn("docker-registry", ["serve", join(folder, "config.yml")], {
    env: { ...process.env, ...env },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(server, "exit");
  const host = await new Promise((resolve, reject) => {
    let last = "";
    createInterface({ input: server.stderr }).on("line", (line) => {
      last = line;
      const [, address] = /listening on (127\.0\.0\.1:\d+)/.exec(line) ?? [];
      if (address) resolve(address);
    });
    exited.then(() => reject(new Error(`The registry did not start: ${last}`)));
  });
  return {
    host,
    async [Symbol.asyncDispose]() {
      server.kill();
      await exited;
    },
  };
}

/** A folder for `DOCKER_CONFIG` with these settings and no credentials of the machine's, but with its plugins. */
export function dockerConfigWith(settings = {}) {
  const plugins = join(process.env.DOCKER_CONFIG ?? join(homedir(), ".docker"), "cli-plugins");
  return folderWith({ "config.json": JSON.stringify({ cliPluginsExtraDirs: [plugins], ...settings }) });
}
