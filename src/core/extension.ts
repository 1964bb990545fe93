import type { Command } from "./command.ts";
import type { Event, Findings, Terminal } from "./event.ts";
import type { Log } from "./log/log.ts";
import type { AssistantMessage, Content } from "./model/message.ts";
import type { Model, ModelRequest } from "./model/model.ts";
import type { Ending, TerminalReason } from "./run/ending.ts";
import type { Inbox } from "./run/inbox.ts";
import type { Answer, Question } from "./run/question.ts";
import type { Call, CallResult, PermissionDecision } from "./tools/call.ts";
import type { Tool } from "./tools/tool.ts";

export type { Command };

type Maybe<Value> = Value | undefined | Promise<Value | undefined>;
type Done = void | Promise<void>;

export interface Identity {
  sessionId: string;
  /** The workspace's real path. */
  cwd: string;
  /** Whether the log already held a conversation. */
  resumed: boolean;
  transcriptPath?: string;
  /** Set for a child. */
  child?: {
    id: string;
    type: string;
    parentSessionId: string;
    depth: number;
    /** @internal It was started to evaluate a hook of type `agent`. */
    ofHook?: boolean;
  };
}

/** A request, and the model that it is about to go to. */
export interface Step extends ModelRequest {
  model: Model;
  /** @internal What `system` was joined from, by extension, so that an overflow can name its cause. */
  systemParts?: readonly { name: string; text: string }[];
}

/** All that an extension can see and do. It never gets the Session. */
export interface Host {
  readonly identity: Identity;
  readonly log: Log;
  readonly inbox: Inbox;
  /** Fires when the current run is aborted; between runs, when the session closes. */
  readonly signal: AbortSignal;
  /** @internal Fires with `signal`, and also at the run's time limit. */
  readonly workSignal: AbortSignal;
  /** Fires when the session closes. For work that outlasts a run. */
  readonly lifetime: AbortSignal;
  /** @internal Names the current run. */
  readonly promptId: string | undefined;
  /** Whether a question can reach a person. */
  readonly attended: boolean;
  /** Sends an event that is not logged. Logged notes and messages are sent by the log itself. */
  emit(event: Exclude<Event, Terminal>): void;
  /** @internal Replaces secrets by placeholders. Results, events and the log pass it anyway: call it before a cut. */
  redact<Value>(value: Value): Value;
  /** @internal The first placeholder in a text that stands for a secret. */
  placeholderIn(text: string): string | undefined;
  /** Ends the run after the current step; calls not yet started are skipped. The first halt wins. */
  halt(reason: TerminalReason, message?: string): void;
  model(): Model;
  /** Every tool that no extension hides, deferred ones too. */
  tools(): Tool[];
  /** @internal Finds any tool, hidden or not. */
  findTool(name: string): Tool | undefined;
  /** @internal The next turn's request as it stands, before any `aroundModel`. */
  step(): Step;
  /** A model call outside the conversation: retried, and charged to the session under `purpose`. */
  complete(
    purpose: string,
    request: Partial<Step> & Pick<Step, "messages">,
    signal?: AbortSignal,
  ): Promise<AssistantMessage>;
  /** @internal Logs waiting context at once, as far as it fits. For an `aroundModel` that rebuilds the messages. */
  deliverContext(tokens: number): void;
  /** @internal Runs `work`, which logs a rewind, between the `beforeRewind` and `afterRewind` of every extension. */
  rewind<Result>(work: () => Promise<Result>): Promise<Result>;
  ask(question: Question, signal?: AbortSignal): Promise<Answer>;
  /** @internal What the rules alone say of a call. Nothing runs and no one is asked. */
  judge(name: string, input: Record<string, unknown>): Promise<PermissionDecision>;
  /**
   * @internal Takes a call through rules, hooks and approval without running it. Returns the refusal, if any.
   * With `asker`, the approval belongs to no run: it is asked in that name, and that signal withdraws it.
   */
  permit(
    name: string,
    input: Record<string, unknown>,
    asker?: { from: string; signal: AbortSignal },
  ): Promise<string | undefined>;
  /** Takes a call through the whole pipeline. Its result is not added to the conversation. */
  call(name: string, input: Record<string, unknown>): Promise<CallResult>;
}

/** Why a session is closed, if the user goes on in another: a new one, or a stored one. */
export type CloseReason = "clear" | "resume";

/** An input from the user. `command` and `args` are set if it is a slash command. */
export interface Prompt {
  text: string;
  command?: Command;
  args?: string;
}

/**
 * One session's share of a feature. Handlers run in the order of the extensions.
 * Unless its comment says otherwise, a handler that throws ends the run with reason `error`.
 */
export interface Extension {
  name: string;
  /** Part of the system prompt. Keep it constant: a change resets the provider's cache. */
  system?(): string | undefined;
  tools?(): readonly Tool[];
  commands?(): readonly Command[];
  /** Takes a tool off the model's list. Refusing a call to it is up to `judge`. */
  hides?(tool: Tool): boolean;

  /** Once, as the first run begins. */
  onStart?(): Done;
  /** For each input from the user. A returned string refuses it, and says why. */
  onPrompt?(prompt: Prompt): Maybe<string>;
  /** @internal Changes an input that no `onPrompt` has refused, before it is logged. */
  reviseInput?(content: Content[]): Promise<Content[]>;
  /** Wraps each turn's request. The first extension is outermost. */
  aroundModel?(step: Step, next: (step: Step) => Promise<AssistantMessage>): Promise<AssistantMessage>;
  /** @internal Changes a turn's reply before it is logged. What a signature covers has to stay as it is. */
  reviseReply?(reply: AssistantMessage): Promise<AssistantMessage>;
  /** Has no side effects, and may be asked more than once. A throw denies the call. */
  judge?(call: Call): Maybe<PermissionDecision>;
  /** May rule on the call or rewrite its input. A throw denies the call. */
  beforeTool?(call: Call): Maybe<Partial<PermissionDecision> & { input?: Record<string, unknown> }>;
  /** Wraps each question to the user. A throw counts as a refusal. */
  aroundAsk?(question: Question, next: (question: Question) => Promise<Answer>): Promise<Answer>;
  /** @internal The call is approved, and its tool runs next. A throw becomes the call's result. */
  beforeRun?(call: Call): Done;
  /**
   * After a tool ran or failed, or an abort during `beforeRun` kept it from starting. May replace the result.
   * A throw is shown, and the result stands.
   */
  afterTool?(call: Call, result: CallResult): Maybe<CallResult>;
  /** After all calls of one reply, refused ones too. */
  afterBatch?(results: readonly CallResult[]): Done;
  /**
   * The model has stopped. Push to the inbox to send it back, or halt; either skips the
   * extensions that follow. Doing neither lets the run end.
   */
  onStop?(claim: string): Done;
  /** The run is over, for whatever reason; the signal may have fired. */
  onEnd?(ending: Ending): Maybe<Findings & Partial<Ending>>;
  /** @internal The terminal event is out, and no run is active. It must not throw. */
  afterRun?(): void;
  /** @internal The files or the conversation are about to go back. Ends background work that is about their present. */
  beforeRewind?(): Done;
  /** @internal The conversation has gone back. For state that `foldConversation` cannot take back by itself. */
  afterRewind?(): Done;
  /** Runs in reverse order. A throw reaches the caller of `close`, after the others have run. */
  close?(reason?: CloseReason): Done;
}

/** Makes an extension for one session. It must not do slow work: that belongs in `onStart`. */
export type ExtensionFactory = (host: Host) => Extension;

export function emitWarning(host: Pick<Host, "emit">, text: string): void {
  host.emit({ type: "notice", level: "warning", text });
}
