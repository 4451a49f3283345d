import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { get } from "node:http";
import fc from "fast-check";
import { beforeAll, describe, expect, it, vi } from "vitest";
import { parseAllowedHosts } from "../../src/sandbox/docker/allowed-hosts.js";
import { openDockerProvider } from "../../src/sandbox/docker/index.js";
import { waitUntilHealthy } from "../../src/sandbox/health.js";
import { UnsupportedSpec } from "../../src/support/faults.js";
import { describeWith, engine } from "../support/peers.js";
import { PATIENTLY, SMALL } from "../support/sandboxes.js";

describe("allowed hosts", () => {
  it("are sorted into ranges and names", () => {
    expect(parseAllowedHosts([" API.Example.com. ", "*.bücher.test", "192.0.2.0/24", "2001:db8::1"])).toEqual({
      names: ["api.example.com", "*.xn--bcher-kva.test"],
      ranges: ["192.0.2.0/24", "2001:db8::1"],
    });
  });

  it.each(["", "*", "a.*.test", "https://a.test", "a.test:443", "a.test/x", "192.0.2.0/33", "0x7f.1", "1.1.1.1 }"])(
    "refuse %j",
    (entry) => expect(() => parseAllowedHosts([entry])).toThrow(UnsupportedSpec),
  );

  it("never carry anything into the firewall's script", () => {
    const entries = fc.tuple(fc.oneof(fc.ipV4(), fc.ipV6(), fc.domain()), fc.string({ maxLength: 3 }));
    const isPlain = (parts) => {
      try {
        const { ranges, names } = parseAllowedHosts([parts.join("")]);
        return ranges.every((range) => /^[\da-f.:/]+$/i.test(range)) && names.every((name) => /^[\w*.-]+$/.test(name));
      } catch (error) {
        return error instanceof UnsupportedSpec;
      }
    };
    fc.assert(fc.property(entries, isPlain), { seed: 1, numRuns: 500 });
  });
});

/** Answers HTTP, and every question about a name with its own address, which it also logs. */
const HOST_AND_RESOLVER = `
const own = Object.values(os.networkInterfaces()).flat().find((one) => one.family === "IPv4" && !one.internal);
const resolver = dgram.createSocket("udp4").on("message", (query, from) => {
  const end = query.indexOf(0, 12) + 5;
  console.log(query.toString("latin1", 13, end - 5).replace(/[^ -~]/g, "."));
  const isA = query[end - 3] === 1;
  const answer = isA ? [192, 12, 0, 1, 0, 1, 0, 0, 0, 9, 0, 4, ...own.address.split(".")] : [];
  const header = [query[0], query[1], 129, 128, 0, 1, 0, +isA, 0, 0, 0, 0];
  resolver.send(Buffer.from([...header, ...query.subarray(12, end), ...answer]), from.port, from.address);
});
resolver.bind(53, () => http.createServer((_, reply) => reply.end("hello")).listen(8000));`;

const fetching = (...hosts) => `(async () => {
  for (const host of ${JSON.stringify(hosts)})
    console.log(await fetch("http://" + host + ":8000").then((reply) => reply.text(), () => "blocked"));
})()`;

describeWith([engine], "a Docker sandbox's network", () => {
  let provider: Awaited<ReturnType<typeof openDockerProvider>>;
  let sink: Awaited<ReturnType<typeof provider.create>>;
  let address: string;
  const base = { image: "node:22-slim", profile: "served", resources: SMALL, network: { mode: "public" } };
  const node = (script) => ["node", "-e", script];

  beforeAll(async () => {
    provider = await openDockerProvider();
    sink = await provider.create({ ...base, port: 8000, command: node(HOST_AND_RESOLVER) });
    await waitUntilHealthy(sink, { timeoutMs: 120_000 });
    address = (await sink.container.inspect()).NetworkSettings.Networks.bridge.IPAddress;
    // The firewall asks our resolver, never the machine's.
    const { api } = provider.engine;
    const original = api.createContainer.bind(api);
    vi.spyOn(api, "createContainer").mockImplementation((settings) => {
      if (settings._query.name.includes("firewall")) settings._body.HostConfig.Dns = [address];
      return original(settings);
    });
    return () => sink.stop();
  });

  it("opens to an address only once an allowed name has led to it, from the first instruction", async () => {
    const network = { mode: "allowlist", allowedHosts: ["*.allowed.test"] };
    const script = fetching(
      address,
      "secret.other.test",
      "allowed.test",
      "notallowed.test",
      "a.b.allowed.test",
      address,
    );
    await using sandbox = await provider.create({ ...base, network, command: node(script) });
    await expect.poll(() => sandbox.exitStatus(), PATIENTLY).toBeDefined();
    expect(await sandbox.logs()).toBe("blocked\nblocked\nblocked\nblocked\nhello\nhello\n");
    expect(new Set((await sink.logs()).trim().split("\n"))).toEqual(new Set(["a.b.allowed.test"]));
  });

  it.each(["public", "allowlist"])("can be cut from a running task under %s", async (mode) => {
    const network = { mode, allowedHosts: [address] };
    await using sandbox = await provider.create({ ...base, profile: "task", idle: true, network });
    const reach = async () => (await sandbox.exec(node(fetching(address)))).stdout;
    expect(await reach()).toBe("hello\n");
    await sandbox.cutNetwork();
    await sandbox.cutNetwork();
    expect(await reach()).toBe("blocked\n");
  });

  it("carries connections into no-network intact, while another is flooded and unread", async () => {
    const server = `http.createServer((request, reply) => {
      const flood = () => reply.write(Buffer.alloc(1 << 16), (error) => error || flood());
      request.url === "/flood" ? flood() : request.pipe(reply);
    }).listen(8000)`;
    await using sandbox = await provider.create({
      ...base,
      network: { mode: "no-network" },
      port: 8000,
      command: node(server),
    });
    await waitUntilHealthy(sandbox, { timeoutMs: 120_000 });
    const [flood] = await once(get(`${sandbox.url}/flood`), "response");
    const digest = (bytes) => createHash("sha256").update(bytes).digest("hex");
    const echoes = Array.from({ length: 20 }, async () => {
      const body = randomBytes(700_000);
      const reply = await fetch(sandbox.url, { method: "POST", body });
      expect(digest(Buffer.from(await reply.arrayBuffer()))).toBe(digest(body));
    });
    await Promise.all(echoes);
    flood.destroy();
  });
});
