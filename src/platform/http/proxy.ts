import type { Environment } from "../process/spawn.ts";

/** The proxy that the usual variables name for an address, if any. Lower case wins, as in curl. */
export function proxyFor(url: URL, env: Environment): URL | undefined {
  const names = [`${url.protocol.slice(0, -1)}_proxy`, "all_proxy"].flatMap((name) => [name, name.toUpperCase()]);
  const name = names.find((candidate) => env[candidate]?.trim());
  const value = name && env[name]?.trim();
  if (!value) return undefined;
  const exclusions = (env.no_proxy || env.NO_PROXY || "").toLowerCase().split(/[\s,]+/);
  if (exclusions.some((entry) => entry && excludes(entry, url))) return undefined;
  const address = value.includes("://") ? value : `http://${value}`;
  if (/^https?:/i.test(address) && URL.canParse(address)) return new URL(address);
  // The value is left out of the message, since it may hold a password.
  throw new Error(
    `${name} is not the address of an HTTP or HTTPS proxy. Correct it, or add ${url.hostname} to NO_PROXY.`,
  );
}

/** A host name without the brackets of an IPv6 address. */
export function bareHost(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "");
}

/** An entry is `*`, a domain with its subdomains, an address, or a range; all but a range may have a port. */
function excludes(entry: string, url: URL): boolean {
  const host = bareHost(url);
  if (entry === "*" || entry === host) return true;
  if (entry.includes("/")) return inRange(entry, host);
  const [, name = "", port] = /^\[?(.*?)\]?(?::(\d+))?$/.exec(entry) ?? [];
  if (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  const domain = name.replace(/^\*?\./, "");
  if (domain === "localhost" && /^(127(\.\d+){3}|::1)$/.test(host)) return true;
  return host === domain || host.endsWith(`.${domain}`);
}

function inRange(range: string, host: string): boolean {
  const { BlockList, isIP } = process.getBuiltinModule("node:net");
  const [network = "", bits = ""] = range.split("/");
  const version = isIP(host);
  if (!version || version !== isIP(network) || !/^\d+$/.test(bits)) return false;
  if (Number(bits) > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const list = new BlockList();
  list.addSubnet(network, Number(bits), family);
  return list.check(host, family);
}
