// Sends every TLS connection of this process to one port on loopback, whatever host it names, so that the real SDK
// reaches a stand-in for Novita's API, its sandboxes and the registries, and can reach nothing else.
// Load it with `--import`; it is active while TEST_TLS_PORT is set.
import { readFileSync } from "node:fs";
import tls from "node:tls";

const connect = tls.connect;
tls.connect = (options, ...rest) => {
  const { TEST_TLS_PORT, TEST_TLS_CERTIFICATE } = process.env;
  if (!TEST_TLS_PORT || options.host === "127.0.0.1") return connect(options, ...rest);
  const servername = options.servername || options.host;
  const ca = readFileSync(TEST_TLS_CERTIFICATE);
  return connect({ ...options, host: "127.0.0.1", port: Number(TEST_TLS_PORT), servername, ca }, ...rest);
};
