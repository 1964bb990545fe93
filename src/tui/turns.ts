// Runs one task at a time: a model run or a command. Input that comes meanwhile steers the run, or is queued.

import { messageOf } from "../core/errors.ts";
import { oneLine } from "../core/util/text.ts";
import { type Event, type Session, textOf, topics } from "../sdk/index.ts";
import type { Feed } from "./feed.ts";
import { SPIN_MS } from "./render/text.ts";
import type { Ui } from "./ui.ts";

export type Turns = ReturnType<typeof createTurns>;

interface Task {
  /** What the user typed. */
  input?: string;
  isCommand?: boolean;
  /** Whether text that is typed meanwhile can join it. */
  steerable?: boolean;
  isWarmUp?: boolean;
  work(signal: AbortSignal): Promise<unknown>;
}

export function createTurns({ screen, loadHighlighter }: Ui, session: Session, feed: Feed) {
  let queue: Task[] = [];
  /** Texts that were sent to the current run, and have not reached the model yet. */
  let steering: string[] = [];
  let current: (Task & { since: number; stop: AbortController }) | undefined;
  /** Whether pending input, such as a worker's result, starts a run by itself. False after an interrupt or an error. */
  let mayAutoRun = true;
  let closed = false;
  /** The user's texts in the current run. They go back to the editor if it is cancelled before a reply. */
  let promptsOfRun: string[] = [];
  let toEditor: (text: string) => void = () => {};

  function runTask(input?: string): Task {
    async function work(signal: AbortSignal) {
      signal.addEventListener("abort", session.abort);
      for await (const event of session.prompt(input)) {
        if (event.type === "start" && (input !== undefined || session.hasPendingInput)) void loadHighlighter();
        if (event.type === "terminal") mayAutoRun = event.reason === "completed" || event.reason === "unverified";
      }
    }
    return { input, steerable: true, work };
  }

  async function startNext(): Promise<void> {
    if (current || closed) return;
    // Steering that missed its run is either still pending, or was lost because the run was interrupted during a hook.
    const late = steering.splice(0);
    if (session.hasPendingInput) late.forEach(feed.echo);
    else if (!mayAutoRun) returnToEditor(late);
    const isPendingFirst = late.length > 0 || (mayAutoRun && queue.length === 0);
    const task = session.hasPendingInput && isPendingFirst ? runTask() : queue.shift();
    if (!task) return;
    if (task.input !== undefined) feed.echo(task.input);
    promptsOfRun = task.input === undefined ? late : [task.input];
    current = { ...task, since: Date.now(), stop: new AbortController() };
    const ticker = setInterval(screen.refresh, SPIN_MS);
    await task.work(current.stop.signal).catch((error) => {
      mayAutoRun = false;
      feed.say(messageOf(error), "error");
    });
    clearInterval(ticker);
    current = undefined;
    screen.refresh();
    void startNext();
  }

  function add(task: Task): void {
    queue.push(task);
    void startNext();
  }

  /** A command such as /compact gives the model no prompt, so there is nothing to edit. */
  function onWithdrawn(hadMessages: boolean): void {
    const texts = [...(current?.isCommand && !hadMessages ? promptsOfRun.slice(1) : promptsOfRun), ...steering];
    promptsOfRun = [];
    steering = [];
    returnToEditor(texts);
  }

  function returnToEditor(texts: readonly string[]): void {
    if (texts.length > 0) toEditor(texts.join("\n"));
  }

  return {
    add,
    /** Sets who gets the text of cancelled prompts. */
    onCancelled(listener: (text: string) => void): void {
      toEditor = listener;
    },
    /** Starts hooks and servers now, so that the first prompt does not wait for them. */
    warmUp: () => add({ work: runTask().work, isWarmUp: true }),
    /** A command needs a run to itself. Other text joins the current one at its next step. */
    send(input: string, isCommand: boolean): void {
      if (!isCommand && current?.steerable && !current.stop.signal.aborted) {
        steering.push(input);
        session.send(input);
      } else add({ ...runTask(input), isCommand });
    },
    onEvent(event: Event): void {
      if (event.type === "wake") {
        mayAutoRun = true;
        // Wait a tick, as the sender may be about to push more.
        setImmediate(startNext);
      }
      const withdrawal = topics.promptWithdrawn.read(event);
      if (withdrawal) onWithdrawn(withdrawal.uuids.length > 0);
      if (event.type !== "message" || event.entry.type !== "user" || event.entry.source !== "user") return;
      const at = steering.indexOf(textOf(event.entry.message.content));
      // Earlier texts that are still listed were refused by a hook.
      const delivered = steering.splice(0, at + 1);
      delivered.forEach(feed.echo);
      promptsOfRun.push(...delivered);
    },
    /** Queued commands are dropped: one such as `!git commit` expected finished work, and must not run on half of it. */
    interrupt(): void {
      session.withdraw();
      current?.stop.abort();
      const dropped = queue.flatMap(({ input, isCommand }) => (isCommand && input) || []);
      returnToEditor(queue.flatMap(({ input, isCommand }) => (!isCommand && input) || []));
      queue = queue.filter(({ input }) => input === undefined);
      for (const input of dropped) feed.say(`Not run: ${oneLine(input, 200)} (↑ brings it back)`, "warning");
    },
    /** When the current task began. The warm-up counts only after a second, or once input is queued behind it. */
    busySince(): number | undefined {
      const isWarmUp = current?.isWarmUp && queue.length === 0;
      return isWarmUp && Date.now() - (current?.since ?? 0) < 1000 ? undefined : current?.since;
    },
    waiting: () => [...steering, ...queue.flatMap(({ input }) => input ?? [])],
    close(): void {
      closed = true;
      current?.stop.abort();
    },
  };
}
