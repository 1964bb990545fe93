// One session of the editor, from its opening until it is closed.
import type { StopReason } from "@agentclientprotocol/sdk";
import { messageOf, UsageError } from "../core/errors.ts";
import { createMutex } from "../core/util/mutex.ts";
import {
  type Attachment,
  type Event,
  MissingKey,
  openWorkspace,
  type PermissionMode,
  parseCommand,
  type Question,
  type Session,
  type SessionOptions,
  type Terminal,
  topics,
  type Workspace,
} from "../sdk/index.ts";
import { buffersOf } from "./buffers.ts";
import { type Controls, createControls } from "./controls.ts";
import type { Editor } from "./editor.ts";
import { commandOutput, createFeed, type Feed } from "./feed.ts";
import { prose } from "./markdown.ts";
import { trackCalls } from "./open-calls.ts";
import type { Input } from "./prompt.ts";
import { createQuestions } from "./questions.ts";

export type Conversation = ReturnType<typeof createConversation>;

const WHERE_KEYS_GO =
  "An editor may not have your shell's variables. Set the key under `env` where the editor names Gaffer, and restart it.";

export function createConversation(editor: Editor, options: SessionOptions) {
  const calls = trackCalls(editor);
  const questions = createQuestions(editor, calls);
  /** Opening, prompts and closing take turns. */
  const inTurn = createMutex();
  /** Fires for the running prompt and those that wait. */
  let cancellation = new AbortController();
  let workspace: Workspace | undefined;
  /** Absent while there is no key. */
  let live: { session: Session; feed: Feed; controls: Controls } | undefined;
  /** How the session is found or named when it is next opened. */
  let identity: SessionOptions = { sessionId: editor.sessionId };
  let hasAskedTrust = false;
  /** The prompts that run or wait. */
  let prompts = 0;
  let attachments: Attachment[] = [];

  function onEvent(event: Event): void {
    live?.feed.onEvent(event);
    const changesControls = [topics.mode, topics.model, topics.mcpStatus].some((topic) => topic.read(event));
    if (changesControls || event.type === "start" || event.type === "terminal") live?.controls.refresh();
  }

  async function approver(question: Question, signal: AbortSignal) {
    const answer = await questions.ask(question, signal);
    // A dismissed question means "stop". For a child's question it only refuses, so that other children go on.
    if (!answer && !signal.aborted && !question.from) cancel();
    return answer ?? { allow: false };
  }

  async function open() {
    workspace = await openWorkspace(options);
    const earlyEvents: Event[] = [];
    const session = await workspace.createSession({
      ...identity,
      approver,
      onEvent: (event) => (live ? onEvent(event) : earlyEvents.push(event)),
      askAboutCheck: questions.askAboutCheck,
      takeAttachments: () => attachments.splice(0),
      buffers: buffersOf(editor, questions),
    });
    try {
      const controls = await createControls(editor, workspace, session);
      live = { session, controls, feed: createFeed(editor, calls, session) };
    } catch (error) {
      await session.close();
      throw error;
    }
    // The editor takes no update for a session until it has the response that names it.
    setImmediate(() => {
      earlyEvents.filter(({ type }) => type === "notice").forEach(onEvent);
      live?.controls.refresh();
    });
    return live;
  }

  async function closeSession(): Promise<void> {
    try {
      await live?.session.close();
    } finally {
      live = undefined;
      await workspace?.close();
    }
  }

  /** The question waits for the first prompt, as an editor can show none before. Nothing has run until then. */
  async function settleTrust(signal: AbortSignal): Promise<void> {
    if (hasAskedTrust) return;
    // Another session may have had the answer since this one was opened.
    const current = await openWorkspace(options);
    let isTrusted = current.trust === "trusted";
    if (current.trust === "undecided" && (live || current.withheld.length > 0)) {
      const chosen = await questions.askTrust(current, signal);
      if (!chosen) return cancel();
      isTrusted = chosen === "allow_always";
      if (chosen !== "reject_once") await current.setTrust(isTrusted);
    }
    hasAskedTrust = true;
    if (isTrusted === (workspace?.trust === "trusted") || !live) return;
    const { entries, model, mode } = live.session;
    identity = {
      resume: editor.sessionId,
      ...(entries.some(topics.model.read) && { model: model.id }),
      // A stored session keeps any other mode by itself.
      ...((mode === "bypassPermissions" || options.permissionMode) && { permissionMode: mode }),
    };
    await closeSession();
  }

  async function run({ text, media, attachments: files }: Input, signal: AbortSignal): Promise<StopReason> {
    await settleTrust(signal);
    signal.throwIfAborted();
    if (!live) (await open().catch(explainMissingKey)).controls.refresh(true);
    const session = opened().session;
    signal.throwIfAborted();
    signal.addEventListener("abort", session.abort);
    attachments = files;
    try {
      return stopReasonOf(await session.run([...(text ? [{ type: "text" as const, text }] : []), ...media]));
    } finally {
      attachments = [];
      signal.removeEventListener("abort", session.abort);
    }
  }

  function explainMissingKey(error: unknown): never {
    if (error instanceof MissingKey) editor.say(`${prose(error.message)}\n\n${WHERE_KEYS_GO}`);
    throw error;
  }

  function opened() {
    if (live) return live;
    throw new UsageError("This session has no model yet. Send a prompt, and it says what is missing.");
  }

  function cancel(): void {
    cancellation.abort();
    cancellation = new AbortController();
  }

  /** Whether the text is a command that must not wait for the running prompt, such as `/kill`. If so, it is run. */
  async function ranAtOnce(text: string): Promise<boolean> {
    const session = live?.session;
    const { command, args = "" } = (session && parseCommand(text, session.commands())) ?? {};
    if (!session || !command) return false;
    if (command.instant) editor.say(commandOutput((await session.command(text).catch(messageOf)) ?? "Done."));
    else if (command.joinsRun?.(args)) session.send(text);
    else return false;
    return true;
  }

  return {
    options,
    /** With no key a new session opens all the same, since its first prompt can show the user what to do. */
    start: () =>
      inTurn(async () => {
        await open().catch((error) => (error instanceof MissingKey ? undefined : Promise.reject(error)));
        return live?.controls.state();
      }),
    resume: (replays: boolean) =>
      inTurn(async () => {
        identity = { resume: editor.sessionId };
        const { feed, controls } = await open();
        if (replays) feed.replay();
        return controls.state();
      }),
    /** Like `resume`, for a session that is open and may be at work. Undefined if it is not open. */
    rejoin(replays: boolean) {
      if (!live) return undefined;
      // A feed of its own, since the end of each stored turn would fail the calls that are running now.
      if (replays) createFeed(editor, trackCalls(editor), live.session).replay(calls.list());
      setImmediate(() => live?.controls.refresh(true));
      return live.controls.state();
    },
    /** `withdrawn` fires if the editor takes back this one request. */
    async prompt(input: Input, withdrawn: AbortSignal): Promise<StopReason> {
      const signal = AbortSignal.any([cancellation.signal, withdrawn]);
      if (prompts > 0 && (await ranAtOnce(input.text))) return "end_turn";
      prompts++;
      try {
        const reason = await inTurn(() => run(input, signal), signal);
        return signal.aborted ? "cancelled" : reason;
      } catch (error) {
        if (signal.aborted) return "cancelled";
        throw error;
      } finally {
        prompts--;
      }
    },
    async set(setting: string, value: string) {
      const { session, controls } = opened();
      if (setting === "mode") await session.setMode(value as PermissionMode);
      else if (setting === "model") await session.setModel(value);
      else throw new UsageError(`There is no option ${setting}. There are mode and model.`);
      return controls.state();
    },
    cancel,
    close(): Promise<void> {
      cancellation.abort();
      return inTurn(closeSession);
    },
  };
}

/** The protocol has no stop reason for a failure, which is an error response. */
function stopReasonOf({ reason, message, stopReason }: Terminal): StopReason {
  if (reason === "error" || reason === "model_error" || reason === "overflow") throw new Error(message ?? reason);
  if (reason === "aborted") return "cancelled";
  if (reason === "max_turns") return "max_turn_requests";
  // This tells the editor that the prompt is no part of the conversation.
  if (reason === "prompt_blocked") return "refusal";
  return stopReason === "max_tokens" ? "max_tokens" : "end_turn";
}
