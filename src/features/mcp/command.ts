// `/mcp`: shows the servers, and reconnects to one or signs in to it.
import { type Command, emitWarning, type Host } from "../../core/extension.ts";
import { sleep } from "../../core/util/abort.ts";
import { openBrowser } from "../../platform/process/browser.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { type Guide, type SignInContext, signIn, signOut } from "./oauth/sign-in.ts";
import type { Server } from "./server.ts";
import { describeStatus } from "./status.ts";

const WAIT = "Keep waiting";
const CANCEL = "Cancel";
const ASK_AGAIN_MS = 30_000;

export function mcpSlashCommand(servers: readonly Server[], host: Host, context: SignInContext): Command {
  return {
    name: "mcp",
    description: "Show the MCP servers, reconnect one, or sign in to one",
    argumentHint: "[reconnect|login|logout <server>]",
    instant: true,
    needsOwner: (args) => args !== "",
    async run(args) {
      if (args) {
        const [, verb, name] = /^(reconnect|login|logout)\s+(.+)/.exec(args) ?? [];
        const server = servers.find(({ source }) => source.name === name);
        const names = servers.map(({ source }) => source.name);
        if (!server) return `Usage: /mcp [reconnect|login|logout ${names.join("|")}]`;
        if (verb === "login") {
          if (!host.attended) return `No one is here to sign in. Run: gaffer mcp login ${name}`;
          const signal = AbortSignal.any([host.lifetime, host.signal]);
          await signIn(server.source, context, guideIn(host, context.hostEnv), signal);
        }
        if (verb === "logout") await signOut(server.source, context);
        await server.restart();
      }
      const statuses = servers.map((server) => server.status());
      return statuses.map((status) => `${status.name} (${status.scope}): ${describeStatus(status)}`).join("\n");
    },
  };
}

function guideIn(host: Host, env: Environment): Guide {
  const question =
    "Waiting for the sign-in. If your browser is on another machine, answer with the address that it ends at.";
  return async (page, offer, over) => {
    host.emit({ type: "notice", level: "info", text: `Sign in at ${page.href}` });
    openBrowser(page, env);
    for (;;) {
      const choices = [{ question, options: [{ label: WAIT }, { label: CANCEL }] }];
      const { allow, answers = {} } = await host.ask({ kind: "choice", choices }, over);
      const pasted = answers[question] ?? CANCEL;
      if (!allow || pasted === CANCEL) throw new Error("It was cancelled.");
      if (pasted === WAIT) await sleep(ASK_AGAIN_MS, over);
      else if (offer(pasted)) return;
      else emitWarning(host, "That address is not the answer to this sign-in.");
    }
  };
}
