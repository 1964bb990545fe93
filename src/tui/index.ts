// The interactive terminal. It is a client of the public API, like any other front end.
import { messageOf } from "../core/errors.ts";
import {
  type CloseReason,
  MissingKey,
  memoryStore,
  openWorkspace,
  type Session,
  type SessionOptions,
  topics,
  type Workspace,
} from "../sdk/index.ts";
import { type Destination, pickSession } from "./commands.ts";
import { type Conversation, openConversation } from "./conversation.ts";
import { openUi, type Ui } from "./ui.ts";
import { askTrust, explainKeys, greet } from "./welcome.ts";

export interface TerminalOptions {
  options: SessionOptions;
  prompt: string;
  /** Lets the user pick the session to resume. */
  pick: boolean;
  colour: boolean;
  /** Asks for an orderly end. */
  signal: AbortSignal;
  /** Prints the report of `gaffer doctor`. */
  doctor(): Promise<unknown>;
}

/** What is left to do, once the terminal is restored. */
export type TerminalOutcome = "done" | "demo" | "no model";

const TYPED_AHEAD_MS = 50;

export async function runTerminal(launch: TerminalOptions): Promise<TerminalOutcome> {
  const { options, signal } = launch;
  const ui = openUi(launch.colour);
  let workspace: Workspace | undefined;
  try {
    workspace = await openWithTrustQuestion(ui, launch);
    if (!workspace) return "done";
    const resume = launch.pick ? await showDialog(ui, pickSession(ui, options, undefined, signal)) : options.resume;
    if (resume || !launch.pick) await runConversations(ui, workspace, launch, resume);
    return "done";
  } catch (error) {
    if (!(error instanceof MissingKey)) throw error;
    const wantsDemo = await showDialog(ui, explainKeys(ui, error.lack, signal));
    return wantsDemo ? "demo" : "no model";
  } finally {
    ui.screen.close();
    await workspace?.close();
  }
}

/** Shows a dialog before the prompt exists. Between such dialogs no view is up, so early typing is kept for the prompt. */
function showDialog<Answer>({ screen, dialogs }: Ui, answer: Promise<Answer>): Promise<Answer> {
  // An Enter that was pressed while Gaffer started must not answer.
  dialogs.typing(true, TYPED_AHEAD_MS);
  screen.show({ render: (width, height) => dialogs.render(width, height) ?? [], key: dialogs.key });
  return answer.finally(() => screen.show(undefined));
}

/** On the first visit, asks whether the folder is trusted. Undefined if the user quits instead. */
async function openWithTrustQuestion(
  ui: Ui,
  { options, signal, pick }: TerminalOptions,
): Promise<Workspace | undefined> {
  const workspace = await openWorkspace(options);
  if (workspace.trust !== "undecided") return workspace;
  // Report a missing key before asking, unless the withheld settings could supply one, or a stored session a model.
  if (workspace.withheld.length === 0 && !options.resume && !pick) await workspace.checkModel();
  const trusted = await showDialog(ui, askTrust(ui, workspace, signal));
  if (trusted === undefined) return undefined;
  await workspace.setTrust(trusted);
  return trusted ? openWorkspace(options) : workspace;
}

/** One conversation after another, until the user quits. */
async function runConversations(
  ui: Ui,
  workspace: Workspace,
  launch: TerminalOptions,
  resume: SessionOptions["resume"],
) {
  const { options, signal, doctor } = launch;
  let onLeave: (to: Destination) => void = () => {};
  const app = { ui, workspace, options, doctor, leave: (to: Destination) => onLeave(to) };
  const untilUserLeaves = () =>
    new Promise<Destination>((resolve) => {
      onLeave = resolve;
      if (signal.aborted) resolve("exit");
    });
  signal.addEventListener("abort", () => onLeave("exit"));

  let current = await openConversation(app, { resume });
  try {
    await greet(ui, workspace, current.session);
    let leaving = untilUserLeaves();
    current.begin(launch.prompt);
    for (let to = await leaving; to !== "exit"; to = await leaving) {
      // The next session opens first, so that a failure leaves the user where they were.
      const next = await openConversation(app, nextOptions(current.session, options, to.resume)).catch((error) => {
        ui.say(messageOf(error), "error");
      });
      leaving = untilUserLeaves();
      if (!next) continue;
      if (!to.resume) {
        await keepEffort(current.session, next.session);
        await keepFolders(ui, current.session, next.session);
      }
      await close(ui, current, to.resume ? "resume" : "clear");
      current = next;
      ui.screen.newPage();
      await greet(ui, workspace, current.session);
      current.begin();
    }
  } finally {
    // Hooks and servers can be slow to end, and Ctrl-C must work meanwhile.
    await ui.screen.suspend(() => close(ui, current));
  }
}

/** A new session keeps the model and the mode that the user was in. A stored one has its own. */
function nextOptions(previous: Session, { store }: SessionOptions, resume: string | undefined): SessionOptions {
  const withoutFirstOnly = { resume, sessionId: undefined, fork: undefined, setup: undefined, store: undefined };
  if (resume) return withoutFirstOnly;
  return {
    ...withoutFirstOnly,
    afterClear: true,
    store: store && memoryStore(),
    model: previous.model.id,
    permissionMode: previous.mode,
  };
}

/** By the command, so that the new session logs it too. That fails for a model that has no effort, and so needs none. */
async function keepEffort(previous: Session, next: Session): Promise<void> {
  const chosen = previous.entries.map(topics.effort.read).findLast(Boolean);
  if (chosen) await next.command(`/effort ${chosen.effort}`).catch(() => {});
}

/** By the command too, so that they last through a resume and a further /clear. */
async function keepFolders(ui: Ui, previous: Session, next: Session): Promise<void> {
  for (const { path } of previous.entries.flatMap((entry) => topics.folderAdded.read(entry) ?? [])) {
    await next.command(`/add-dir "${path}"`).catch((error) => ui.say(messageOf(error), "error"));
  }
}

async function close(ui: Ui, conversation: Conversation, reason?: CloseReason): Promise<void> {
  const { id, logPath, entries } = conversation.session;
  ui.screen.closeFullScreen();
  ui.screen.show(undefined);
  await conversation.close(reason).catch((error) => ui.say(messageOf(error), "error"));
  const isWorthResuming = logPath && entries.some(({ type }) => type === "user");
  if (isWorthResuming) ui.say(`To go on with this session: gaffer --resume ${id.slice(0, 8)}`, "quiet");
}
