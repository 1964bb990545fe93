// `gaffer mcp add`, `add-json` and `remove`.
import { realpathSync } from "node:fs";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { objectOf, parseJson } from "../../config/json.ts";
import { addOwnServer, ownServersNamed, removeOwnServer } from "../../config/mcp/edit.ts";
import type { ServerScope } from "../../config/mcp/own-files.ts";
import { checkServer } from "../../config/mcp/validate.ts";
import type { Diagnostics } from "../../config/types.ts";
import { UsageError } from "../../core/errors.ts";
import type { JsonObject } from "../../core/util/json.ts";
import { signInStore } from "../../features/mcp/index.ts";
import { webAddress } from "../../platform/process/browser.ts";
import { redactorFor, secretVariables } from "../../platform/secrets/index.ts";
import { inform, print, warn } from "../output.ts";
import { readServers, serverNamed } from "./servers.ts";

interface SaveFlags {
  scope: ServerScope;
  clientSecret?: boolean;
}

interface AddFlags extends SaveFlags {
  transport?: "stdio" | "sse" | "http";
  env?: string[];
  header?: string[];
  clientId?: string;
  callbackPort?: number;
}

export async function addServer(name: string, target: string, args: string[], flags: AddFlags): Promise<void> {
  const { env, header, clientId, callbackPort } = flags;
  const type = flags.transport ?? transportOf(target);
  const hasOAuth = clientId !== undefined || callbackPort !== undefined;
  if (type === "stdio") {
    if (header || hasOAuth) throw new UsageError("--header, --client-id and --callback-port are for hosted servers.");
    const variables = pairsOf(env, /^([^\s=]+)=(.*)$/s, "--env takes KEY=value.");
    return save(name, { type, command: target, args, ...(env && { env: variables }) }, flags);
  }
  if (env || args.length > 0) throw new UsageError("A hosted server takes no arguments and no --env. Use --header.");
  const headers = pairsOf(header, /^\s*([\w!#$%&'*+.^`|~-]+)\s*:\s*(.*?)\s*$/, '--header takes "Name: value".');
  const oauth = { ...(clientId && { clientId }), ...(callbackPort && { callbackPort }) };
  return save(name, { type, url: target, ...(header && { headers }), ...(hasOAuth && { oauth }) }, flags);
}

export async function addJsonServer(name: string, json: string, flags: SaveFlags): Promise<void> {
  const written = json === "-" ? await text(process.stdin) : json;
  return save(name, await parseJson(written, "The server's JSON", []), flags);
}

export async function removeServer(name: string, flags: { scope?: ServerScope }): Promise<void> {
  const before = await readServers();
  const found = await ownServersNamed(name, before.cwd, process.env);
  const [place, ...others] = found.filter(({ scope }) => scope === (flags.scope ?? scope));
  if (!place) {
    if (found[0]) throw new UsageError(`${name} has the scope ${found[0].scope}, not ${flags.scope}.`);
    const { path } = serverNamed(before, name);
    throw new UsageError(
      `${name} is in ${path}, which Gaffer only reads. Edit that file, or use \`claude mcp remove\`.`,
    );
  }
  if (others.some(({ scope }) => scope !== place.scope)) {
    throw new UsageError(`${name} is in several scopes: ${found.map(({ scope }) => scope).join(", ")}. Pass --scope.`);
  }
  await removeOwnServer(name, place, process.env);
  print(`Removed ${name} (${place.scope}) from ${place.path}.`);

  const { all } = await readServers();
  const removed = before.all.find((one) => one.name === name && one.path === place.path)?.server;
  const url = removed && "url" in removed && webAddress(removed.url)?.href;
  const isUsedHere = all.some(({ server }) => "url" in server && webAddress(server.url)?.href === url);
  // A sign-in belongs to the URL, and the files of other projects cannot be found from here.
  const { hostEnv, redactor } = before.context;
  if (url && !isUsedHere && signInStore(url, hostEnv, redactor).read().grant) {
    print(`You stay signed in to ${redactor.redact(url)}, which other projects may use.`);
    print("To sign all of them out, pass that address to `gaffer mcp logout`.");
  }
  const left = all.find((one) => one.name === name);
  if (left) warn(`${left.path} has a server of that name too.`);
}

async function save(name: string, raw: JsonObject, { scope, clientSecret }: SaveFlags): Promise<void> {
  const { env } = process;
  if (!/^[\w-]+$/.test(name)) throw new UsageError("A server's name has only ASCII letters, digits, _ and -.");
  const diagnostics: Diagnostics = { problems: [], remarks: [] };
  const server = checkServer({ name, scope, path: "", raw: { ...raw, disabled: false } }, env, diagnostics)?.server;
  if (!server) throw new UsageError(diagnostics.problems.map(({ message, fix }) => `${message} ${fix}`).join(" "));
  if ("url" in server && !webAddress(server.url) && !server.url.includes("${")) {
    throw new UsageError("A hosted server's address starts with https:// or http://.");
  }
  const client = "url" in server && webAddress(server.url) && server.oauth?.clientId;
  if (clientSecret && !client) throw new UsageError("--client-secret needs a server's URL and a client's id.");
  const secret = clientSecret && (await readClientSecret());

  const path = await addOwnServer(name, raw, scope, realpathSync(process.cwd()), env);
  if (client && secret) {
    const ownClient = { client_id: client, client_secret: secret };
    await signInStore(server.url, env, redactorFor(env)).update(() => ({ ownClient }));
  }
  print(`Added ${name} (${scope}) to ${path}.`);
  for (const { message } of diagnostics.remarks) warn(message);
  if (scope === "project") warnOfSharedSecrets(raw);
  await warnUnlessInForce(name, scope, path);
}

function warnOfSharedSecrets({ env, headers, url }: JsonObject): void {
  const address = typeof url === "string" ? webAddress(url) : undefined;
  const inAddress = address && { password: address.password, ...Object.fromEntries(address.searchParams) };
  const fields = { ...objectOf(env), ...objectOf(headers), ...inAddress };
  const values = Object.entries(fields).map(([key, value]) => [key, String(value)]);
  const names = secretVariables(Object.fromEntries(values.filter(([, value]) => value && !value.includes("${"))));
  const advice = `Before you commit the file, put a variable in its place, as \${NAME}.`;
  for (const name of names) warn(`The file is shared, and ${name} looks like a secret. ${advice}`);
}

async function warnUnlessInForce(name: string, scope: ServerScope, path: string): Promise<void> {
  const { all, withheld, problems } = await readServers();
  for (const problem of problems) if (problem.path === `${path} (${name})`) warn(problem.message);
  const isAdded = (one: (typeof all)[number]) => one.name === name && one.path === path && one.scope === scope;
  const used = all.find((one) => one.name === name);
  if (withheld.some(isAdded)) warn("It starts once this folder is trusted. `gaffer trust` trusts it.");
  else if (used && !isAdded(used)) warn(`The ${used.scope} server of that name in ${used.path} is used instead.`);
}

function transportOf(target: string): "stdio" | "sse" | "http" {
  const url = webAddress(target);
  if (!url) return "stdio";
  return url.pathname.endsWith("/sse") ? "sse" : "http";
}

/** The error does not quote the item, which may be a secret. */
function pairsOf(items: string[] | undefined, pattern: RegExp, usage: string): Record<string, string> {
  const pairs = (items ?? []).map((item) => {
    const [, key, value = ""] = pattern.exec(item) ?? [];
    if (!key) throw new UsageError(usage);
    return [key, value];
  });
  return Object.fromEntries(pairs);
}

async function readClientSecret(): Promise<string> {
  const given = process.env.MCP_CLIENT_SECRET?.trim();
  if (given) return given;
  // With no output, what is typed is not shown.
  const lines = createInterface({ input: process.stdin, terminal: process.stdin.isTTY });
  if (process.stdin.isTTY) inform("Type the client's secret, and press Enter:");
  const typed: string | undefined = (await lines[Symbol.asyncIterator]().next()).value;
  lines.close();
  if (!typed?.trim()) throw new UsageError("No client secret was given. Type it, or set MCP_CLIENT_SECRET.");
  return typed.trim();
}
