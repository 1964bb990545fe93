// Decides when each of the program's messages reaches the session: in a run of its own, or in the one under way.
import { parseCommand, type Session, textOf } from "../../sdk/index.ts";
import type { PromptContent } from "../headless/input.ts";

export interface UserMessage extends PromptContent {
  /** It is never taken for a command. */
  verbatim?: boolean;
  uuid?: string;
  /** `now` interrupts the run, `next` joins it after its current calls, and `later` waits for its end. */
  priority?: "now" | "next" | "later";
  /** With `false`, it is context for the next prompt. */
  shouldQuery?: boolean;
}

interface Listeners {
  onBusy(busy: boolean): void;
  /** A run is about to begin, or a message joins one. */
  onTaken(message: UserMessage): void;
  /** It is the turn of a message that cannot be sent. */
  onFault(fault: string): void;
  onFailure(error: unknown): void;
}

export function createRuns(session: Session, { onBusy, onTaken, onFault, onFailure }: Listeners) {
  const queue: UserMessage[] = [];
  let working: Promise<void> | undefined;
  let starting: Promise<void> | undefined;
  let hasStarted = false;
  let announceStart = () => {};
  const firstStart = new Promise<void>((resolve) => (announceStart = resolve));
  let isStopped = false;
  /** Input went to the session's inbox, and a run may have ended before it was read. */
  let mayBePending = false;

  function runFor(message: UserMessage | undefined) {
    if (!message) return session.run();
    onTaken(message);
    if (message.fault) return onFault(message.fault);
    if (message.shouldQuery !== false) return session.run(message.content, { verbatim: message.verbatim });
    session.addContext("user", message.content);
    return session.run();
  }

  async function drain() {
    onBusy(true);
    if (starting) await starting;
    while (!isStopped && (queue.length > 0 || (mayBePending && session.hasPendingInput))) {
      mayBePending = false;
      await runFor(queue.shift());
    }
    working = undefined;
    onBusy(false);
  }

  function work() {
    // It begins a moment later, since `wake` comes from inside the session.
    working ??= Promise.resolve().then(drain).catch(onFailure);
  }

  function mayJoin({ content, priority, shouldQuery, verbatim, fault }: UserMessage): boolean {
    if (fault || priority === "later" || priority === "now" || shouldQuery === false) return false;
    const { command, args = "" } = parseCommand(textOf(content), session.commands()) ?? {};
    return !command || (!verbatim && command.joinsRun?.(args) === true);
  }

  function take(isWanted: (message: UserMessage) => boolean): UserMessage[] {
    const taken = queue.filter(isWanted);
    for (const message of taken) queue.splice(queue.indexOf(message), 1);
    return taken;
  }

  return {
    /** The messages that no run has yet. */
    queue: queue as readonly UserMessage[],
    /** Takes waiting messages out of the queue. */
    take,
    add(message: UserMessage) {
      if (message.priority === "now" && !message.fault) {
        queue.unshift(message);
        session.abort();
      } else queue.push(message);
      work();
    },
    /** Hands the waiting messages to the run under way. */
    join() {
      for (const message of take(mayJoin)) {
        mayBePending = true;
        onTaken(message);
        session.send(message.content);
      }
    },
    /** Something reached the session between runs, such as a teammate's mail. */
    wake() {
      mayBePending = true;
      work();
    },
    /** Call once the session has started its servers. */
    noteStarted() {
      hasStarted = true;
      announceStart();
    },
    /** Waits for the servers, which a session starts with its first run. If none is due, `start` makes one with no input. */
    async started(start: (run: () => Promise<unknown>) => Promise<void>) {
      if (working) await Promise.race([firstStart, working]);
      if (hasStarted) return;
      if (!working) starting ??= start(() => session.run());
      await (working ? Promise.race([firstStart, working]) : starting);
    },
    /** Begins no further run. */
    stop: () => void (isStopped = true),
    idle: async () => void (await working),
  };
}
