// `gaffer [prompt]` and `gaffer -p [prompt]`.

import { type Command, Option } from "commander";
import { messageOf, UsageError } from "../core/errors.ts";
import { memoryStore } from "../core/log/log.ts";
import type { JsonSchema } from "../core/model/model.ts";
import type { SessionOptions } from "../sdk/options.ts";
import { type AgentSdkFlags, addAgentSdkFlags, givenAgentSdkFlag } from "./agent-sdk/flags.ts";
import { EXIT } from "./exit-code.ts";
import { type HeadlessFlags, runHeadless } from "./headless/run.ts";
import { print } from "./output.ts";
import { addSessionFlags, type SessionFlags, sessionOptions } from "./session-flags.ts";
import { watchSignals } from "./signals.ts";

interface Flags extends SessionFlags, HeadlessFlags, AgentSdkFlags {
  print?: boolean;
  jsonSchema?: string;
  continue?: boolean;
  resume?: string | true;
  sessionId?: string;
  forkSession?: boolean;
  sessionPersistence: boolean;
  init?: boolean;
  worktree?: string | true;
}

export function addConversationFlags(program: Command): void {
  program
    .argument("[prompt...]", "what to do")
    .option("-p, --print", "run without the terminal interface, print the result and exit")
    .addOption(new Option("--output-format <format>", "with -p").choices(["text", "json", "stream-json"]))
    .addOption(new Option("--input-format <format>", "with -p").choices(["text", "stream-json"]))
    .option("--include-partial-messages", "with stream-json output, also stream text as it comes")
    .option("--json-schema <schema>", "the JSON Schema that the answer must meet")
    .option("--verbose", "show progress even when stderr is no terminal")
    .option("-c, --continue", "go on with this folder's latest session")
    .option("-r, --resume [id]", "go on with a session, by its id or name")
    .option("-w, --worktree [name]", "work in a git worktree of this name, which is made if need be")
    .option("--session-id <id>", "the id for a new session")
    .option("--fork-session", "with -c or -r, go on in a copy")
    .option("--no-session-persistence", "store nothing")
    .option("--init", "fire the Setup hooks first");
  addSessionFlags(program);
  addAgentSdkFlags(program);
}

export async function runConversation(words: string[], flags: Flags): Promise<number> {
  if (!flags.print) refusePluginCommand(words);
  const prompt = words.join(" ");
  const options: SessionOptions = {
    ...sessionOptions(flags),
    resume: flags.resume ?? (flags.continue || undefined),
    sessionId: flags.sessionId,
    fork: flags.forkSession,
    store: flags.sessionPersistence ? undefined : memoryStore(),
    outputSchema: flags.jsonSchema === undefined ? undefined : parseSchema(flags.jsonSchema),
    setup: flags.init ? "init" : undefined,
  };
  const { outputFormat, inputFormat, jsonSchema, resume } = flags;
  const streamsBothWays = outputFormat === "stream-json" && inputFormat === "stream-json";
  const sdkFlag = givenAgentSdkFlag(flags);
  if (sdkFlag && !streamsBothWays) {
    throw new UsageError(`${sdkFlag} is for the Agent SDK, and needs stream-json as both input and output format.`);
  }
  // Node takes a few milliseconds to make `process.stdin`, which -p may never need.
  const hasTerminal = () => process.stdin.isTTY && process.stdout.isTTY;
  if (flags.print || (!hasTerminal() && (outputFormat || inputFormat))) {
    if (resume === true) throw new UsageError('With -p, --resume needs an id or a name. "gaffer sessions" lists them.');
    const isForSdk = streamsBothWays && (!flags.print || sdkFlag);
    const run = isForSdk ? (await import("./agent-sdk/index.ts")).serveAgentSdk : runHeadless;
    return inItsFolder(flags, options, (placed) => run(prompt, placed, flags));
  }
  if (outputFormat || inputFormat || jsonSchema) {
    throw new UsageError("--output-format, --input-format and --json-schema need -p.");
  }
  if (!hasTerminal() || process.env.TERM === "dumb") {
    throw new UsageError('There is no terminal to talk in. Add -p to run a prompt: gaffer -p "Fix the failing test".');
  }
  return inItsFolder(flags, options, (placed) => runInteractive(prompt, placed, resume === true));
}

/** A conversation runs in the current folder, unless it asks for a worktree, or goes on with a session that had one. */
async function inItsFolder(
  { worktree: name, resume }: Flags,
  options: SessionOptions,
  converse: (options: SessionOptions) => Promise<number>,
): Promise<number> {
  const ofSession =
    typeof resume === "string" ? (await import("./worktree/of-session.ts")).worktreeOfSession(resume) : undefined;
  const request = name === undefined || name === ofSession?.name ? ofSession : { name };
  return request ? (await import("./worktree/index.ts")).inWorktree(request, options, converse) : converse(options);
}

/** Programs that set Claude Code up run `plugin install NAME` and the like, which no model should get as a task. */
function refusePluginCommand([first = "", second = ""]: string[]): void {
  const actions = /^(install|i|uninstall|remove|enable|disable|update|list|validate|marketplace)$/;
  if (!/^plugins?$/.test(first) || !actions.test(second)) return;
  throw new UsageError("Gaffer does not install or manage plugins. Load one from a folder with --plugin-dir.");
}

/** The terminal interface is loaded from here and nowhere else. `pick` lets the user choose the session to go on with. */
async function runInteractive(prompt: string, options: SessionOptions, pick: boolean): Promise<number> {
  const interruption = watchSignals();
  const { runTerminal } = await import("../tui/index.ts");
  async function doctor() {
    print();
    await (await import("./commands/doctor.ts")).doctorCommand({}, options);
  }
  const outcome = await runTerminal({
    options,
    prompt,
    pick,
    doctor,
    colour: !process.env.NO_COLOR,
    signal: interruption.signal,
  });
  if (outcome !== "demo") return interruption.exitCode ?? (outcome === "done" ? EXIT.ok : EXIT.usage);
  print();
  return (await import("./demo/gate.ts")).gateTour(undefined);
}

function parseSchema(text: string): JsonSchema {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new UsageError(`--json-schema is not valid JSON: ${messageOf(error)}`);
  }
}
