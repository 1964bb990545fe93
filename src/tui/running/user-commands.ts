// `!command`: the user's own command, shown like a call, and passed on to the model.
import { once } from "node:events";
import { StringDecoder } from "node:string_decoder";
import { messageOf } from "../../core/errors.ts";
import { clip, tail } from "../../core/util/text.ts";
import { type BackgroundCommand, mayCommandWrite, type Session, type Workspace } from "../../sdk/index.ts";
import type { Feed } from "../feed.ts";

export type UserCommands = ReturnType<typeof createUserCommands>;

interface UserCommand extends BackgroundCommand {
  output: string;
  ended(): Promise<void>;
  stop(): Promise<void>;
}

const MAX_BYTES = 256 * 1024;
const MAX_CONTEXT_CHARS = 20_000;

export function createUserCommands(workspace: Workspace, session: Session, feed: Feed) {
  const inBackground = new Map<string, UserCommand>();
  const closing = new AbortController();
  /** Set while the prompt waits for a command. To abort it sends that command to the background. */
  let awaited: AbortController | undefined;
  let started = 0;

  /** A check must not see files that the command is changing. If it is interrupted, the checks stop as well. */
  async function runBetweenChecks(command: string, signal: AbortSignal): Promise<void> {
    const id = `u${++started}`;
    const waiting = (await mayCommandWrite(command)) ? await session.command(`/checks pause ${id}`) : undefined;
    if (!signal.aborted) await run(id, command, signal);
    if (waiting === undefined) return;
    const resume = async () => closing.signal.aborted || session.command(`/checks resume ${id}`);
    const detached = inBackground.get(id);
    if (!detached) return void (await (signal.aborted ? session.command("/checks stop") : resume()));
    if (waiting) feed.say(waiting);
    detached
      .ended()
      .then(resume)
      .catch((error) => feed.say(messageOf(error), "error"));
  }

  /** Resolves when the command has ended, or has gone to the background. Only until then does `signal` stop it. */
  async function run(id: string, command: string, signal: AbortSignal): Promise<void> {
    const call = callOf(id, command);
    const stopping = new AbortController();
    const detaching = new AbortController();
    const decoder = new StringDecoder();
    const own: UserCommand = { id, command, startedAt: Date.now(), output: "", ended: () => ended, stop };

    function stop(): Promise<void> {
      stopping.abort();
      return ended;
    }

    function onOutput(chunk: Buffer): void {
      const text = decoder.write(chunk);
      own.output = tail(own.output + text, MAX_BYTES);
      if (!detaching.signal.aborted) feed.onEvent({ type: "tool_progress", id, text });
    }

    function show(text: string, isError: boolean, data?: unknown): void {
      const content = [{ type: "text" as const, text }];
      const durationMs = Date.now() - own.startedAt;
      feed.onEvent({ type: "tool_end", result: { ...call, stage: "run", content, isError, data, durationMs } });
    }

    function finish(output: string, failure: string): void {
      if (closing.signal.aborted) return;
      const text = [output.trimEnd(), failure].filter(Boolean).join("\n");
      show(text, failure !== "");
      session.addContext("shell", clip(`The user ran this command:\n$ ${command}\n${text}`, MAX_CONTEXT_CHARS));
    }

    feed.onEvent({ ...call, type: "tool_start" });
    const job = { command: `exec 2>&1; ${command}`, shell: "bash", onOutput, maxBytes: MAX_BYTES };
    const ended = workspace.exec({ ...job, signal: AbortSignal.any([stopping.signal, closing.signal]) }).then(
      ({ code, stdout, stderr, stopped }) => {
        own.ending = stopped ? "was stopped by the user" : `ended with exit code ${code}`;
        finish(stdout + stderr, stopped ? "Interrupted." : code === 0 ? "" : `Exit code ${code}`);
      },
      (error) => {
        own.ending = "could not start";
        finish("", messageOf(error));
      },
    );
    awaited = detaching;
    signal.addEventListener("abort", stop);
    await Promise.race([ended, once(detaching.signal, "abort")]);
    signal.removeEventListener("abort", stop);
    awaited = undefined;
    if (own.ending) return;
    inBackground.set(id, own);
    show(`In the background as ${id}. Its output is shown when it ends.`, false, { backgroundTaskId: id });
    const notice = `The user has this command running in the background. You get its output when it ends.\n$ ${command}`;
    session.addContext("shell", clip(notice, MAX_CONTEXT_CHARS));
  }

  return {
    run: runBetweenChecks,
    inBackground: inBackground as ReadonlyMap<string, UserCommand>,
    isAwaited: () => awaited !== undefined,
    detach: () => awaited?.abort(),
    close: () => closing.abort(),
  };
}

function callOf(id: string, command: string) {
  const display = { output: "all" } as const;
  return { id, name: "Shell", input: { command }, effect: "execute" as const, paths: [], title: command, display };
}
