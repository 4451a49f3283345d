import { beforeAll, expect, it, vi } from "vitest";
import { openDockerProvider } from "../../src/sandbox/docker/index.js";
import { waitUntilHealthy } from "../../src/sandbox/health.js";
import { StartFailed } from "../../src/support/faults.js";
import { folderWith } from "../support/folders.js";
import { describeWith, engine } from "../support/peers.js";
import { leftOnEngine, ownLabels, PATIENTLY, SMALL } from "../support/sandboxes.js";

describeWith([engine], "a Docker sandbox", () => {
  let provider: Awaited<ReturnType<typeof openDockerProvider>>;
  const labels = ownLabels();
  const base = {
    image: "debian:bookworm-slim",
    profile: "served",
    resources: SMALL,
    network: { mode: "public" },
    labels,
  };
  const create = (changes, options) => provider.create({ ...base, ...changes }, options);
  const build = (Dockerfile) =>
    provider.build({ root: folderWith({ Dockerfile }), dockerfile: "Dockerfile", context: "." });

  beforeAll(async () => {
    provider = await openDockerProvider();
    return async () => expect(await leftOnEngine(provider, labels)).toEqual([]);
  });

  it("runs an unprivileged user who can run its files but not change them", async () => {
    const files = [{ path: "/openenv/a/run", content: "#!/bin/sh\nid -u; touch $0 /openenv/a/x /x", mode: 0o755 }];
    await using sandbox = await create({ idle: true, files });
    const { stdout, stderr } = await sandbox.exec(["/openenv/a/run"]);
    expect([stdout, stderr.match(/Permission denied|Read-only/g)?.length]).toEqual(["65532\n", 3]);
    expect(await sandbox.exec(["no-such-program"])).toMatchObject({ exitCode: 127, stdout: "" });

    const before = await sandbox.usage();
    await sandbox.exec(["sh", "-c", "head -c 20000000 /dev/zero > /tmp/filler"]);
    const after = await sandbox.usage();
    expect((after.diskBytes - before.diskBytes) / 1e7).toBeCloseTo(2, 0);
    expect(after.memoryBytes).toBeLessThan(1e7);
  });

  it.each(["served", "task"])("needs nothing of an image with no programs, as %s", async (profile) => {
    const image = await build("FROM scratch\nCOPY Dockerfile /\n");
    await using sandbox = await create({ image, profile, idle: true, files: [{ path: "/in/a", content: "α" }] });
    expect(String(await sandbox.download("/in/a", 10))).toBe("α");
    expect((await sandbox.exec(["/.openenv/sleep", "600"], { timeoutMs: 50 })).exitCode).toBeNull();
    expect(await sandbox.exitStatus()).toBeUndefined();
    expect((await sandbox.usage()).cpuSeconds).toBeGreaterThan(0);
  });

  it("lets a task install packages, change user and move files, and no more", async () => {
    await using sandbox = await create({ profile: "task", idle: true, resources: { ...SMALL, memoryMb: 512 } });
    const control = "Package: hello\nVersion: 1\nArchitecture: all\nMaintainer: test\nDescription: test\n";
    await sandbox.upload([
      { path: "/hello/DEBIAN/control", content: control },
      { path: "/hello/usr/bin/hello", content: "#!/bin/sh\nid -un", mode: 0o755 },
    ]);
    const script =
      "dpkg-deb -b /hello /tmp/hello.deb && apt-get install -y /tmp/hello.deb && su nobody -s /bin/sh -c hello > /who && ln -s who /link";
    expect(await sandbox.exec(["sh", "-c", script])).toMatchObject({ exitCode: 0 });
    expect(String(await sandbox.download("/link", 100))).toBe("nobody\n");
    for (const path of ["/missing", "/etc", "/who/below"]) expect(await sandbox.download(path, 100)).toBeUndefined();
    await expect(sandbox.download("/who", 3)).rejects.toThrow("/who is 7 B, over the limit of 3 B.");
    expect((await sandbox.exec(["mknod", "/null", "c", "1", "3"])).stderr).toContain("not permitted");
  });

  it("kills all that a late command started, and nothing else", async () => {
    await using sandbox = await create({ profile: "task", idle: true });
    await sandbox.exec(["sh", "-c", "sleep 601 > /dev/null 2>&1 &"]);
    const controller = new AbortController();
    const script = "setsid sleep 602 & env -i /bin/sleep 603 & touch /begun; wait";
    const late = expect(sandbox.exec(["sh", "-c", script], { signal: controller.signal })).rejects.toThrow("enough");
    await expect.poll(() => sandbox.download("/begun", 1), PATIENTLY).toBeDefined();
    controller.abort(new Error("enough"));
    await late;
    expect((await sandbox.exec(["sh", "-c", "cat /proc/[0-9]*/cmdline"])).stdout.match(/\b60\d\b/g)).toEqual(["601"]);
  });

  it("ends by itself when its lifetime is over", async () => {
    await using sandbox = await create({ command: ["sleep", "600"], lifetimeMs: 1000 });
    await expect.poll(() => sandbox.exitStatus(), PATIENTLY).toMatchObject({ exitCode: 137 });
    await expect(sandbox.exec(["true"])).rejects.toThrow("The sandbox has ended");
  });

  it("outlives a health check that the engine runs early", async () => {
    const adjust = ({ Healthcheck }) => Object.assign(Healthcheck, { Interval: 1e8, StartInterval: 1e8 });
    await using sandbox = await create({ idle: true }, { adjust });
    await expect.poll(async () => (await sandbox.container.inspect()).State.Health.Status, PATIENTLY).toBe("healthy");
    expect(await sandbox.exitStatus()).toBeUndefined();
  });

  it("reports a server that exits at once, with its log", async () => {
    await using sandbox = await create({ args: ["sh", "-c", "echo '{}'; exit 4"], port: 8000 });
    await expect(waitUntilHealthy(sandbox)).rejects.toMatchObject({
      message: expect.stringContaining("code 4"),
      log: "{}",
    });
  });

  it.each([
    ["a volume", "FROM debian:bookworm-slim\nVOLUME /data\n", "served", /declares a VOLUME \(\/data\)/],
    ["no command", "FROM scratch\nCOPY Dockerfile /\n", "served", /no command specified/i],
    ["an unknown user", "FROM debian:bookworm-slim\nUSER ghost\n", "task", /unable to find user ghost/],
  ])("blames an image with %s", async (_, Dockerfile, profile, message) => {
    const error = await create({ image: await build(Dockerfile), profile }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(StartFailed);
    expect(error.message).toMatch(message);
  });

  it.each([1, 2, 3])("leaves nothing when cancelled while container %i of 3 is being made", async (nth) => {
    await provider.probeImage();
    const controller = new AbortController();
    const { api } = provider.engine;
    const original = api.createContainer.bind(api);
    using spy = vi.spyOn(api, "createContainer").mockImplementation((settings) => {
      if (spy.mock.calls.length === nth) controller.abort(new Error("cancelled"));
      return original(settings);
    });
    // A remote engine needs both sidecars.
    const remote = new provider.constructor({ ...provider.engine, isLocal: false });
    const network = { mode: "allowlist", allowedHosts: ["192.0.2.1"] };
    const spec = { ...base, network, port: 8000, files: [{ path: "/in/a", content: "" }] };
    await expect(remote.create(spec, { signal: controller.signal })).rejects.toThrow("cancelled");
    expect(await leftOnEngine(provider, labels)).toEqual([]);
  });
});
