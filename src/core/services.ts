// What one feature offers to others, since features never import each other. A feature assigns its members when its
// extension is created, so call them through this object, and do not keep a copy of one.

import type { Denial } from "./event.ts";
import type { Content } from "./model/message.ts";
import type { Call } from "./tools/call.ts";
import type { CheckResult } from "./verification.ts";

export interface HookOutcome {
  /** Why a hook refused, if one did. */
  block?: string;
  /** What the hooks printed, for events whose output is an answer. */
  output: string[];
}

/** Hooks as written in settings or front matter, and where they come from. */
export interface HookSource {
  /** Unchecked: the hooks feature reports what is malformed. */
  hooks: unknown;
  scope: string;
  path: string;
  plugin?: { name: string; root: string; dataDir: string };
}

/** What the user added with /add-dir and /permissions, apart from allow rules. */
export interface Additions {
  /** Real paths. */
  folders: readonly string[];
  deny: readonly string[];
  ask: readonly string[];
  /** Where the rules are kept, for messages. */
  source: string;
}

export const NO_ADDITIONS: Additions = { folders: [], deny: [], ask: [], source: "" };

/** Where a shell command runs: in the sandbox of the mode auto, outside it by request, or as in any other mode. */
export type Place = "inside" | "outside" | "usual";

export interface Services {
  /** Fires a hook event. `match` is what its matchers are compared with. Added context goes to the inbox. */
  fireHook(event: string, fields: Record<string, unknown>, match?: string): Promise<HookOutcome>;
  /** Puts more hooks in force for the rest of the session. `inherited` ones are the parent's. */
  addHooks(source: HookSource, inherited?: true): void;
  /**
   * Whether a permission rule, such as `Bash(git *)`, matches a call or any part of it. With `use`, it is read as widely
   * as a deny rule or as narrowly as an allow rule.
   */
  matchesRule(rule: string, call: Call, use?: "deny" | "allow"): Promise<boolean>;
  /** Adds allow rules until the returned function is called. Deny and ask rules still win. */
  grant(rules: readonly string[], source?: string): () => void;
  /** Texts that must stay in the model's view, word for word, when the history is cut. */
  pinned(): string[];
  /** The allow rules that the session has gained: by `grant`, and by approvals that were to be remembered. */
  granted(): string[];
  /** @internal */
  additions(): Additions;
  /** @internal In a child: what it last heard from its parent. `confined` is the parent's `sandbox.isOn()`. */
  inherited?(): { additions: Additions; confined: boolean };
  /** @internal The sandbox of the mode auto. */
  sandbox?: {
    /** Whether this machine has a sandbox. It opens none. */
    works(): Promise<boolean>;
    /** Returns why it cannot be opened, if it cannot. */
    open(): Promise<string | undefined>;
    /** Whether commands start in it: in the mode auto, while planning after it, and in the children of such a session. */
    isOn(): boolean;
    /** Undefined for any tool but the built-in shell. A call that is `inside` stays there, even if the mode changes. */
    placeOf(call: Call): Promise<Place | undefined>;
    /** Has a program stopped when the sandbox comes on. It is for one that its owner starts again when needed. */
    stopOnEntering(program: { stop(): Promise<void>; exited: Promise<unknown> }): void;
    /** How many commands and checks are running with no sandbox. */
    runningOutside(): number;
    /** Brings this sandbox and the usual one up to date with `additions`. Throws if the usual one cannot enforce them. */
    followLimits(): Promise<void>;
  };
  /** Brings images and PDFs into a form that the model takes. `origin` completes "The image …" in a warning. */
  fitMedia(content: Content[], origin: string): Promise<Content[]>;
  /** Puts the task list in a file, if it is in none, and returns the file. */
  shareTasks?(): Promise<string>;
  /** Runs a brief in a blank child, and returns its last words. Throws if it did not complete. */
  delegate?(
    brief: string,
    options: { agent?: string; model?: string; signal?: AbortSignal; ofHook?: boolean },
  ): Promise<string>;
  /**
   * Gives a brief to a blank child that can only read, and returns its last words. Throws if it did not complete.
   * With `until`, the child belongs to no run, and is ended by that signal.
   */
  consult?(label: string, brief: { text: string; until?: AbortSignal }): Promise<string>;
  /**
   * Runs a permitted command as the check that it is, so that the result counts. Undefined if it is none, and did not run.
   * `detached` fires if the user sends it to the background: it then has no time limit, and the result does not count.
   */
  runAsCheck?(
    command: string,
    call: {
      callId: string;
      cwd: string;
      signal: AbortSignal;
      detached: AbortSignal;
      onOutput(chunk: Uint8Array): void;
    },
  ): Promise<CheckResult | undefined>;
  /** Call it when the hooks that follow a call have run. They may have changed the file that it wrote. */
  afterToolHooks?(callId: string): Promise<void>;
  /** In a child: takes on the mode, hooks and allow rules that its parent has now. */
  followParent?(): Promise<void>;
  /** Set in the top session. It records who changed which file. Paths are absolute. */
  checkpoints?: {
    /** Call it before a tool of the child `by` runs in this checkout, and the returned function afterwards. */
    beginChildCall(call: Omit<Call, "tool"> & { by: string }): Promise<() => Promise<void>>;
    /** The same, around the harness's own write of these files. */
    beginWrite(write: { paths: string[]; by: string }): Promise<() => Promise<void>>;
    /**
     * The same, around checks that run after their run has ended. With `ofLastTurn`, what changes meanwhile is recorded
     * with that turn. `stop` is awaited before files are put back or merged. `resume` follows a `beginWrite`.
     */
    beginChecks(
      job: { stop(): Promise<unknown>; resume(): void },
      ofLastTurn: boolean,
    ): Promise<() => Promise<unknown>>;
    /** Scans the files for changes again. `isLast` says that the run is ending, and that this scan serves for that too. */
    refresh(isLast?: boolean): Promise<void>;
    /** The files that were found changed since the last call, and that the session did not edit in this turn. */
    takeOthersChanges(): string[];
    /** Whether the session changed this file in this turn, or may have. */
    mayHaveEdited(path: string): boolean;
    /** Reports a process that has just started. `command` means one of the model's commands. */
    watch(child: { exited: Promise<number>; isAlive(): boolean }, kind: "command" | "hookOrCheck"): void;
  };
  /** Set once the session has had a child. */
  children?: {
    /** Waits for one, and returns its report or its state. Undefined if there is none of that id. */
    output(id: string, waitMs: number, signal: AbortSignal): Promise<string | undefined>;
    /** Stops one, and returns its report. Undefined if there is none of that id. */
    stop(id: string): Promise<string | undefined>;
    isAtWork(): boolean;
    /** Waits until a result or other input has arrived for the model, or no child is at work. */
    waitForResults(): Promise<void>;
    /** Stops those that are at work, and returns the calls that children were denied in this run. */
    endRun(): Promise<Denial[]>;
  };
}

/** What each service does when no feature offers it. */
export function defaultServices(): Services {
  return {
    fireHook: async () => ({ output: [] }),
    addHooks() {},
    pinned: () => [],
    fitMedia: async (content) => content,
    matchesRule: async () => true,
    grant: () => () => {},
    granted: () => [],
    additions: () => NO_ADDITIONS,
  };
}
