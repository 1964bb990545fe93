// One session on the screen, from its opening until the user leaves it.
import { type CloseReason, type Event, type Question, type SessionOptions, VERDICTS } from "../sdk/index.ts";
import { type App, createCommands } from "./commands.ts";
import { askAboutCheck, askQuestion } from "./dialogs/questions.ts";
import { createFeed } from "./feed.ts";
import { promptView } from "./prompt.ts";
import { createStatus } from "./status.ts";
import { offerToAccept, type SubmitContext, submit } from "./submit.ts";
import { createTurns } from "./turns.ts";
import { createWorkers } from "./workers.ts";

export type Conversation = Awaited<ReturnType<typeof openConversation>>;

/** `overrides` are laid over the options that the terminal was started with. */
export async function openConversation(app: App, overrides: SessionOptions) {
  const { ui, workspace } = app;
  const earlyEvents: Event[] = [];
  let begun = false;

  async function approver(question: Question, signal: AbortSignal) {
    const answer = await askQuestion(ui, question, signal);
    // Esc means "stop", not "try another way". For a child's question it only refuses, so that other children go on.
    if (!answer && !signal.aborted && !question.from) turns.interrupt();
    return answer ?? { allow: false };
  }

  const session = await workspace.createSession({
    ...overrides,
    approver,
    onEvent: (event) => (begun ? show(event) : earlyEvents.push(event)),
    askAboutCheck: (command, signal) => askAboutCheck(ui, command, signal),
  });
  const feed = createFeed(ui, session);
  const turns = createTurns(ui, session, feed);
  const status = createStatus(workspace, session, ui.screen.refresh);
  const workers = createWorkers(ui, session);
  const commands = createCommands(app, session, { workers: workers.pick });
  const context: SubmitContext = { ui, workspace, session, feed, turns, status, commands };
  /** The last tree that the user was asked to accept. */
  let offeredTree: string | undefined;

  function show(event: Event): void {
    for (const part of [turns, feed, status, workers]) part.onEvent(event);
    const verification = event.type === "terminal" ? event.verification : undefined;
    if (!verification || !VERDICTS[verification.verdict].acceptable || verification.tree === offeredTree) return;
    offeredTree = verification.tree;
    turns.add({ work: (signal) => offerToAccept(context, verification, signal) });
  }

  return {
    session,
    /** Takes over the screen. Call it once. */
    begin(prompt?: string) {
      begun = true;
      earlyEvents.splice(0).forEach(show);
      ui.screen.show(promptView({ ...context, workers, quit: () => app.leave("exit") }));
      turns.warmUp();
      if (prompt) void submit(context, prompt);
    },
    async close(reason?: CloseReason) {
      for (const part of [turns, status, workers]) part.close();
      await session.close({ reason });
    },
  };
}
