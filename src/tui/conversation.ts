// One session on the screen, from its opening until the user leaves it.
import {
  type Event,
  type InteractiveSession,
  openInteractiveSession,
  type Question,
  type SessionOptions,
  type Workspace,
} from "../sdk/front-end.ts";
import { type Departure, ownCommands } from "./commands.ts";
import { askAboutChecks, putQuestion } from "./dialogs/questions.ts";
import { createFeed } from "./feed.ts";
import { promptView } from "./prompt.ts";
import { createStatus } from "./status.ts";
import { offerAcceptance, type SubmitContext, submit } from "./submit.ts";
import { createTurns } from "./turns.ts";
import type { Ui } from "./ui.ts";
import { createWorkers } from "./workers.ts";

export interface Conversation {
  interactive: InteractiveSession;
  /** Takes over the screen. Call it once. */
  begin(prompt?: string): void;
  close(to?: "clear" | "resume"): Promise<void>;
}

interface Frame {
  ui: Ui;
  folder: Workspace;
  doctor(): Promise<unknown>;
  leave(departure: Departure): void;
}

export async function openConversation(frame: Frame, options: SessionOptions): Promise<Conversation> {
  const { ui, folder } = frame;
  const feed = createFeed(ui, folder.cwd);
  const early: Event[] = [];
  let hear: (event: Event) => void = (event) => early.push(event);

  async function approver(question: Question, signal: AbortSignal) {
    const answer = await putQuestion(ui, folder.cwd, question, signal);
    // Esc means "stop", not "try another way". A child's question is only refused, as the others work on.
    if (!answer && !signal.aborted && !question.from) turns.interrupt();
    return answer ?? { allow: false };
  }

  const onEvent = (event: Event) => hear(event);
  const handover = { ...options.handover };
  const interactive = await openInteractiveSession(
    folder,
    { ...options, approver, onEvent, handover },
    (check, signal) => askAboutChecks(ui, check, signal),
  );
  const { session } = interactive;
  const turns = createTurns(ui, interactive, feed);
  const status = createStatus(folder, interactive, ui.screen.refresh);
  const workers = createWorkers(ui, session);
  const commands = () => [...own, ...session.commands().filter(({ name }) => !own.some((one) => one.name === name))];
  const own = ownCommands({ ...frame, sessionId: session.id, commands, workers: workers.pick });
  const desk: SubmitContext = { ui, folder, interactive, feed, turns, status, own };
  let offered: string | undefined;

  function onEventOnScreen(event: Event): void {
    for (const part of [turns, feed, status, workers]) part.onEvent(event);
    const verification = event.type === "terminal" ? event.verification : undefined;
    if (verification?.verdict !== "tests_changed" || verification.tree === offered) return;
    offered = verification.tree;
    turns.add({ work: (signal) => offerAcceptance(desk, verification, signal) });
  }

  return {
    interactive,
    begin(prompt) {
      hear = onEventOnScreen;
      early.splice(0).forEach(hear);
      ui.screen.show(promptView({ ...desk, workers, commands, quit: () => frame.leave("exit") }));
      turns.warmUp();
      if (prompt) void submit(desk, prompt);
    },
    async close(to) {
      handover.to = to;
      for (const part of [turns, status, workers]) part.close();
      await session.close();
    },
  };
}
