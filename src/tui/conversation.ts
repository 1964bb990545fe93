// One session on the screen, from its opening until the user leaves it.
import type { Answer, CloseReason, Event, Question, SessionOptions } from "../sdk/index.ts";
import { attentionPart } from "./attention/part.ts";
import { checksPart } from "./checks.ts";
import { type App, createCommands } from "./commands.ts";
import { askQuestion } from "./dialogs/questions.ts";
import { everydayPart } from "./everyday.ts";
import { createFeed } from "./feed.ts";
import { completion } from "./input/completion.ts";
import { draftKeysPart } from "./input/draft-keys.ts";
import { createField } from "./input/field.ts";
import type { Part, PartContext } from "./part.ts";
import { permissionsPart } from "./permissions.ts";
import { promptView } from "./prompt.ts";
import { rewindPart } from "./rewind.ts";
import { backgroundPart } from "./running/background.ts";
import { taskPanelPart } from "./running/task-panel.ts";
import { createUserCommands } from "./running/user-commands.ts";
import { createStatus } from "./status.ts";
import { submit } from "./submit.ts";
import { createTurns } from "./turns.ts";
import { workersPart } from "./workers.ts";

/** In the order in which they get keys, and are drawn. */
const PARTS: ((context: PartContext) => Part)[] = [
  permissionsPart,
  draftKeysPart,
  workersPart,
  everydayPart,
  taskPanelPart,
  backgroundPart,
  attentionPart,
  rewindPart,
];

export type Conversation = Awaited<ReturnType<typeof openConversation>>;

/** `overrides` are laid over the options that the terminal was started with. */
export async function openConversation(app: App, overrides: SessionOptions) {
  const { ui, workspace } = app;
  const earlyEvents: Event[] = [];
  let begun = false;

  function announced<Reply>(question: Promise<Reply>): Promise<Reply> {
    for (const part of parts) part.onQuestion?.(question);
    return question;
  }

  async function approver(question: Question, signal: AbortSignal): Promise<Answer> {
    if (question.kind === "choice" && question.background) return announced(checks.ask(question.choices, signal));
    if (question.kind === "approval" && question.from === "challenger")
      return announced(checks.approve(question, signal));
    const answer = await announced(askQuestion(ui, question, signal));
    // Esc means "stop", not "try another way". For a child's question it only refuses, so that other children go on.
    if (!answer && !signal.aborted && !question.from) turns.interrupt();
    return answer ?? { allow: false };
  }

  const session = await workspace.createSession({
    ...overrides,
    approver,
    onEvent: (event) => (begun ? show(event) : earlyEvents.push(event)),
    backgroundChecks: true,
  });
  const feed = createFeed(ui, session);
  const turns = createTurns(ui, session, feed);
  const status = createStatus(workspace, session, ui.screen.refresh);
  const field = createField(ui.screen.refresh, onInput);
  const userCommands = createUserCommands(workspace, session, feed);
  const context: PartContext = {
    app,
    ui,
    workspace,
    session,
    feed,
    turns,
    status,
    field,
    userCommands,
    commands: () => commands(),
  };
  // It comes first, so that Esc stops the checks before it means anything else.
  const checks = checksPart(context, announced);
  const parts: Part[] = [checks, ...PARTS.map((create) => create(context))];
  const commands = createCommands(app, session, parts);

  function onInput(input: string): void {
    if (input === "") return;
    field.remember(input);
    workspace.addToHistory(input);
    for (const part of parts) part.onInput?.(input);
    void submit(context, input);
  }

  function prepareDraft(): void {
    workspace.history().forEach(field.remember);
    field.editor.setAutocompleteProvider(completion(commands, workspace.listFiles));
    turns.onCancelled((text) => {
      field.set(field.isEmpty() ? text : `${text}\n${field.editor.getExpandedText()}`);
      ui.screen.refresh();
    });
  }

  function show(event: Event): void {
    for (const part of [turns, feed, status, ...parts]) part.onEvent?.(event);
  }

  return {
    session,
    /** Takes over the screen. Call it once. */
    begin(prompt?: string) {
      begun = true;
      earlyEvents.splice(0).forEach(show);
      prepareDraft();
      ui.screen.show(promptView(context, parts));
      turns.warmUp();
      if (prompt) void submit(context, prompt);
    },
    async close(reason?: CloseReason) {
      for (const part of [turns, status, userCommands, ...parts]) part.close?.();
      await session.close({ reason });
    },
  };
}
