// Tokens that a command prints. Unlike a variable's, they can be renewed.
import { UsageError } from "../../core/errors.ts";
import { oneLine, printable } from "../../core/util/text.ts";
import { execute } from "../../platform/process/execute.ts";
import type { Processes, Program } from "../../platform/process/spawn.ts";
import type { TrackerContext } from "./context.ts";
import type { Token } from "./tokens.ts";

const TIMEOUT_MS = 60_000;

/** Undefined if the settings name no command for this very host. An issue's address can name any host. */
export async function configuredToken(webUrl: string, { processes, tokenCommands = {} }: TrackerContext) {
  const { host, origin } = new URL(webUrl);
  const names = (key: string) => {
    const address = key.includes("://") ? key : `https://${key}`;
    return URL.canParse(address) && new URL(address).origin === origin;
  };
  const command = Object.entries(tokenCommands).find(([key]) => names(key))?.[1];
  return command === undefined ? undefined : printedToken(processes, command, `dispatch.tokenCommands for ${host}`);
}

/** The command runs in the root folder, where no worker can have left a script for it. */
export async function printedToken(processes: Processes, command: Program["command"], source: string): Promise<Token> {
  const { redactor } = processes;
  async function renew(): Promise<string> {
    const result = await execute(processes, { command, cwd: "/", timeoutMs: TIMEOUT_MS, verbatim: true });
    const value = result.stdout.trim();
    const isToken = /^[ -~]+$/.test(value);
    if (isToken) redactor.learn("FORGE_TOKEN", value);
    if (result.code === 0 && isToken) return value;
    if (result.code === 0) throw new UsageError(`The command of ${source} must print a token, and nothing else.`);
    const ending = result.stopped ? "took too long" : `failed with exit code ${result.code}`;
    const said = oneLine(printable(redactor.redactMessage(result.stderr)), 400);
    throw new UsageError(`The command of ${source} ${ending}. ${said}`.trim());
  }
  return { value: await renew(), source, renew };
}
