import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { delimiter, dirname } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { openenv } from "../support/cli.js";
import { folderWith, writeFiles } from "../support/folders.js";
import { idTokenFor, REFRESH_TOKEN } from "../support/hub/login-routes.js";
import { describeWith, reference, referenceBin } from "../support/peers.js";
import { PNG, packageWith, useHubs } from "../support/publishing.js";

const newHub = useHubs();
const push = (hub, env, ...flags) =>
  openenv(["push", packageWith({ "a.png": PNG }), ...flags], { env: { ...hub.env, ...env } });

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `127.0.0.1:${server.address().port}`;
}

describe("a trusted publisher", () => {
  const HF_OIDC_RESOURCE = "spaces/lab/sums";

  it("signs in with GitHub's token, and again when the Hub's expires during the build", async () => {
    const hub = await newHub();
    const space = await hub.addRepo("lab/sums", { visibility: "private" });
    const github = createServer(({ url, headers }, response) => {
      const audience = new URL(url, hub.url).searchParams.get("audience");
      response.end(JSON.stringify(headers.authorization === "Bearer job" ? { value: idTokenFor(audience) } : {}));
    });
    hub.deploy = () => {
      hub.users = {};
      return { url: hub.serverUrl };
    };
    const ACTIONS_ID_TOKEN_REQUEST_URL = `http://${await listening(github)}/?api-version=2`;
    const env = { HF_OIDC_RESOURCE, ACTIONS_ID_TOKEN_REQUEST_URL, ACTIONS_ID_TOKEN_REQUEST_TOKEN: "job" };
    const { exitCode, stderr } = await push(hub, env);
    expect(exitCode, stderr).toBe(0);
    expect(space.paths()).toContain("a.png");
    expect(hub.requests.filter((line) => line === "POST /oauth/token")).toHaveLength(2);
  });

  it.each([
    [{ ACTIONS_ID_TOKEN_REQUEST_URL: undefined }, "id-token: write"],
    [{ HF_OIDC_ID_TOKEN: "someone-else" }, "no token for spaces/lab/sums (invalid_grant)"],
  ])("that cannot sign in does not fall back on HF_TOKEN (%#)", async (env, message) => {
    expect((await push(await newHub(), { HF_OIDC_RESOURCE, ...env })).stderr).toContain(message);
  });
});

describeWith([reference], "an expired browser login", () => {
  async function pushWith(PATH) {
    const hub = await newHub();
    const stored_tokens = `[me]\nhf_token = hf_oauth_old\nrefresh_token = ${REFRESH_TOKEN}\nexpires_at = 1\n`;
    writeFiles(hub.env.HF_HOME, { token: "hf_oauth_old", stored_tokens });
    const quiet = { HF_HUB_DISABLE_TELEMETRY: "1", HF_HUB_DISABLE_UPDATE_CHECK: "1" };
    return push(hub, { ...quiet, HF_TOKEN: undefined, PATH }, "--no-wait");
  }

  it("is renewed by the real hf", async () => {
    const { stdout, stderr } = await pushWith(dirname(referenceBin("hf")) + delimiter + process.env.PATH);
    expect(stdout, stderr).toContain("Created author/sums");
  });

  it("asks for a new login where there is no hf", async () => {
    expect((await pushWith(folderWith())).stderr).toContain("Run `hf auth login` again");
  });
});

describe("a proxy", () => {
  async function startProxy() {
    const tunnels = new Set();
    const proxy = createServer().on("connect", ({ url, headers }, socket) => {
      if (headers["proxy-authorization"] !== `Basic ${btoa("me:hunter2")}`)
        return socket.end("HTTP/1.1 407 No\r\n\r\n");
      tunnels.add(`http://${url}`);
      const onward = connect(Number(url.split(":")[1]), "127.0.0.1").on("error", () => socket.destroy());
      socket.on("error", () => onward.destroy()).write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(onward).pipe(socket);
    });
    return { tunnels, env: { http_proxy: `http://me:hunter2@${await listening(proxy)}`, no_proxy: "", NO_PROXY: "" } };
  }

  it("carries the requests to the Hub, its storage and the Space", async () => {
    const [hub, { tunnels, env }] = [await newHub(), await startProxy()];
    const { exitCode, stderr } = await push(hub, env);
    expect(exitCode, stderr).toBe(0);
    expect(tunnels).toEqual(new Set([hub.url, hub.storageUrl, hub.repo("author/sums").host]));
    expect(hub.repo("author/sums").files()["a.png"]).toEqual(PNG);
    expect(stderr).toMatch(/\| DONE.*Only \S+\/health was checked/s);
  });

  it("is passed by under NO_PROXY", async () => {
    const { tunnels, env } = await startProxy();
    expect((await push(await newHub(), { ...env, no_proxy: "127.0.0.1" }, "--no-wait")).exitCode).toBe(0);
    expect(tunnels.size).toBe(0);
  });

  it("that is written wrongly is refused, and not shown", async () => {
    const { stderr } = await push(await newHub(), { http_proxy: "http://me:hunter2@", no_proxy: "", NO_PROXY: "" });
    expect(stderr).toContain("Write it as http://HOST:PORT");
    expect(stderr).not.toContain("hunter2");
  });
});
