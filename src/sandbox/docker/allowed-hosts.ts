import { isIP } from "node:net";
import { domainToASCII } from "node:url";
import { UnsupportedSpec } from "../../support/faults.js";

export interface AllowedHosts {
  /** Addresses, and ranges such as `10.0.0.0/8`. */
  ranges: string[];
  /** In lower-case ASCII; a leading `*.` stands for any subdomain. */
  names: string[];
}

function isRange(entry: string): boolean {
  const [, address = "", prefix = "0"] = /^([\da-f.:]+)(?:\/(0|[1-9]\d{0,2}))?$/i.exec(entry) ?? [];
  return isIP(address) !== 0 && Number(prefix) <= (isIP(address) === 4 ? 32 : 128);
}

function asName(entry: string): string | undefined {
  const [, wildcard = "", written] = /^(\*\.)?([^\s/:@?#%\\*]+?)\.?$/.exec(entry) ?? [];
  const name = domainToASCII(written ?? "");
  return /^[\w-]{1,63}(\.[\w-]{1,63})*$/.test(name) && !isIP(name) ? wildcard + name : undefined;
}

/** Sorts an allowlist into what the firewall and the resolver enforce. What neither can is refused. */
export function parseAllowedHosts(entries: string[]): AllowedHosts {
  const hosts: AllowedHosts = { ranges: [], names: [] };
  for (const entry of entries.map((text) => text.trim())) {
    const name = asName(entry);
    if (isRange(entry)) hosts.ranges.push(entry);
    else if (name) hosts.names.push(name);
    else {
      throw new UnsupportedSpec(`The allowed host ${JSON.stringify(entry)} cannot be enforced.`, {
        fix: "Write a name (example.com, *.example.com), an address or a range, with no scheme, port or path.",
      });
    }
  }
  return hosts;
}
