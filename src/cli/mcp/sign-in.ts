// `gaffer mcp login` and `logout`.
import { once } from "node:events";
import { createInterface } from "node:readline";
import { UsageError } from "../../core/errors.ts";
import { type Guide, signIn, signOut } from "../../features/mcp/index.ts";
import { openBrowser, webAddress } from "../../platform/process/browser.ts";
import { inform, print, warn } from "../output.ts";
import { readServers, serverNamed } from "./servers.ts";
import { healthOf } from "./show.ts";

export async function login(name: string, flags: { browser: boolean }): Promise<void> {
  const servers = await readServers();
  const source = serverNamed(servers, name);
  if (servers.withheld.includes(source)) {
    throw new UsageError(
      `${name} comes from ${source.path}, which is not trusted. Read it, then run \`gaffer trust\`.`,
    );
  }
  const guide: Guide = async (page, offer, signal) => {
    inform(`Sign in at this address:\n\n${page.href}\n`);
    inform("If your browser is on another machine, its last page will not load. Paste that page's address here.");
    if (flags.browser) openBrowser(page, process.env);
    const lines = createInterface({ input: process.stdin, output: process.stderr, prompt: "", signal });
    lines.on("line", (line) => {
      if (line.trim() && !offer(line)) warn("That address is not the answer to this sign-in.");
    });
    // The end of the input cancels nothing, since the browser may still answer.
    await once(lines, "SIGINT", { signal });
    throw new Error("It was cancelled.");
  };
  await signIn(source, servers.context, guide);
  print(`Signed in to ${name}: ${await healthOf(source, servers)}`);
}

/** `target` is a server's name, or its URL, which serves for one that has been removed. */
export async function logout(target: string): Promise<void> {
  const servers = await readServers();
  const source = webAddress(target) ? { server: { url: target } } : serverNamed(servers, target);
  const name = servers.context.redactor.redact(target);
  const hadTokens = await signOut(source, servers.context);
  print(hadTokens ? `Signed out of ${name}.` : `You were not signed in to ${name}.`);
}
