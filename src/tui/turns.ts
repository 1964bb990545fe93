// One piece of work at a time: a run, or a command of the user's. What comes meanwhile steers it, or waits.
import { type Event, type InteractiveSession, messageOf, oneLine, textOf, withdrawalTopic } from "../sdk/front-end.ts";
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
  work(signal: AbortSignal): Promise<unknown>;
}

export function createTurns({ screen, loadColours }: Ui, { session, hasMail, cancel }: InteractiveSession, feed: Feed) {
  let queue: Task[] = [];
  let steering: string[] = [];
  let current: (Task & { since: number; stop: AbortController }) | undefined;
  /** After an interrupt or an error, mail waits for the user's next word. */
  let mayGoOn = true;
  let closed = false;
  /** The user's texts that the current run has taken. They go back to the editor if it is cancelled before a reply. */
  let taken: string[] = [];
  let toEditor: (text: string) => void = () => {};

  function runOf(input?: string): Task {
    async function work(signal: AbortSignal) {
      signal.addEventListener("abort", session.abort);
      for await (const event of session.prompt(input)) {
        if (event.type === "start" && (input !== undefined || hasMail())) void loadColours();
        if (event.type === "terminal") mayGoOn = event.reason === "completed" || event.reason === "unverified";
      }
    }
    return { input, steerable: true, work };
  }

  async function proceed(): Promise<void> {
    if (current || closed) return;
    // Steering that came too late for its run is still in the inbox.
    const late = steering.splice(0);
    if (hasMail()) late.forEach(feed.echo);
    // Or the run was interrupted while a hook had it.
    else if (!mayGoOn) giveBack(late);
    const task = hasMail() && (late.length > 0 || (mayGoOn && queue.length === 0)) ? runOf() : queue.shift();
    if (!task) return;
    if (task.input !== undefined) feed.echo(task.input);
    taken = task.input === undefined ? late : [task.input];
    current = { ...task, since: Date.now(), stop: new AbortController() };
    const ticker = setInterval(screen.refresh, SPIN_MS);
    await task.work(current.stop.signal).catch((error) => {
      mayGoOn = false;
      feed.say(messageOf(error), "error");
    });
    clearInterval(ticker);
    current = undefined;
    screen.refresh();
    void proceed();
  }

  function add(task: Task): void {
    queue.push(task);
    void proceed();
  }

  /** A command such as /compact gives the model no prompt, so there is nothing to edit. */
  function onWithdrawn(hadMessages: boolean): void {
    const texts = [...(current?.isCommand && !hadMessages ? taken.slice(1) : taken), ...steering];
    taken = [];
    steering = [];
    giveBack(texts);
  }

  function giveBack(texts: readonly string[]): void {
    if (texts.length > 0) toEditor(texts.join("\n"));
  }

  return {
    add,
    /** Sets who gets the text of cancelled prompts. */
    onCancelled(listener: (text: string) => void): void {
      toEditor = listener;
    },
    /** Starts hooks and servers now, so that the first prompt does not wait for them. */
    warmUp: () => add({ work: runOf().work }),
    /** A command needs a run to itself. Other text joins the current one at its next step. */
    send(input: string, isCommand: boolean): void {
      if (!isCommand && current?.steerable && !current.stop.signal.aborted) {
        steering.push(input);
        session.send(input);
      } else add({ ...runOf(input), isCommand });
    },
    onEvent(event: Event): void {
      if (event.type === "wake") {
        mayGoOn = true;
        // The sender may not be done yet.
        setImmediate(proceed);
      }
      const withdrawal = withdrawalTopic.read(event);
      if (withdrawal) onWithdrawn(withdrawal.uuids.length > 0);
      if (event.type !== "message" || event.entry.type !== "user" || event.entry.source !== "user") return;
      const at = steering.indexOf(textOf(event.entry.message.content));
      // Any before it were refused by a hook.
      const delivered = steering.splice(0, at + 1);
      delivered.forEach(feed.echo);
      taken.push(...delivered);
    },
    /** A command that waited for finished work, such as `!git commit`, must not run on half of it. */
    interrupt(): void {
      cancel();
      current?.stop.abort();
      const dropped = queue.flatMap(({ input, isCommand }) => (isCommand && input) || []);
      giveBack(queue.flatMap(({ input, isCommand }) => (!isCommand && input) || []));
      queue = queue.filter(({ input }) => input === undefined);
      for (const input of dropped) feed.say(`Not run: ${oneLine(input, 200)} (↑ brings it back)`, "warning");
    },
    /** When the current work began. Starting up counts only once it keeps the user waiting. */
    busySince(): number | undefined {
      const isQuiet = current?.input === undefined && !current?.steerable && queue.length === 0;
      return isQuiet && Date.now() - (current?.since ?? 0) < 1000 ? undefined : current?.since;
    },
    waiting: () => [...steering, ...queue.flatMap(({ input }) => input ?? [])],
    close(): void {
      closed = true;
      current?.stop.abort();
    },
  };
}
