// The interactive terminal: a client of a session's events and commands.
import {
  MissingKey,
  memoryStore,
  messageOf,
  modeOf,
  openWorkspace,
  type SessionOptions,
  type Workspace,
} from "../sdk/front-end.ts";
import { type Departure, pickSession } from "./commands.ts";
import { type Conversation, openConversation } from "./conversation.ts";
import { openUi, type Ui } from "./ui.ts";
import { askTrust, explainKeys, greet } from "./welcome.ts";

export interface Launch {
  options: SessionOptions;
  prompt: string;
  /** Lets the user pick the session to go on with. */
  pick: boolean;
  colour: boolean;
  /** Asks for an orderly end. */
  signal: AbortSignal;
  /** Prints a diagnosis. */
  doctor(): Promise<unknown>;
}

/** What is left to do, once the terminal is restored. */
export type Outcome = "done" | "demo" | "no model";

const TYPED_AHEAD_MS = 50;

export async function runTerminal(launch: Launch): Promise<Outcome> {
  const ui = openUi(launch.colour);
  const asking = {
    render: (width: number, height: number) => ui.dialogs.render(width, height) ?? [],
    key: ui.dialogs.key,
  };
  /** Shows questions alone. Otherwise no view is up before the prompt, so that early typing is kept for it. */
  const alone: Alone = (question) => {
    // An Enter that was pressed while Gaffer started must not answer.
    ui.dialogs.typing(true, TYPED_AHEAD_MS);
    ui.screen.show(asking);
    return question.finally(() => ui.screen.show(undefined));
  };
  let folder: Workspace | undefined;
  try {
    folder = await enter(ui, launch, alone);
    const resume =
      folder && launch.pick ? await alone(pickSession(ui, folder, undefined, launch.signal)) : launch.options.resume;
    if (folder && (resume || !launch.pick)) await converse(ui, folder, launch, { ...folder.options, resume });
    return "done";
  } catch (error) {
    if (!(error instanceof MissingKey)) throw error;
    return (await alone(explainKeys(ui, error.lack, launch.signal))) ? "demo" : "no model";
  } finally {
    ui.screen.close();
    await folder?.close();
  }
}

type Alone = <Answer>(question: Promise<Answer>) => Promise<Answer>;

/** Opens the folder, and on the first visit asks whether it is trusted. */
async function enter(ui: Ui, { options, signal }: Launch, alone: Alone): Promise<Workspace | undefined> {
  const folder = await openWorkspace(options);
  if (folder.config.trusted || folder.terminalState.declinedTrust()) return folder;
  // With nothing withheld, trust cannot supply a key, and a newcomer should hear of that first.
  if (folder.config.withheld.length === 0) await folder.tryModel();
  const trusted = await alone(askTrust(ui, folder, signal));
  if (trusted === false) folder.terminalState.declineTrust();
  if (!trusted) return trusted === false ? folder : undefined;
  await folder.trust();
  return openWorkspace(options);
}

/** One conversation after another, until the user quits. */
async function converse(ui: Ui, folder: Workspace, { prompt, signal, doctor }: Launch, first: SessionOptions) {
  let leave: (departure: Departure) => void = () => {};
  const frame = { ui, folder, doctor, leave: (departure: Departure) => leave(departure) };
  const departure = () => new Promise<Departure>((resolve) => (signal.aborted ? resolve("exit") : (leave = resolve)));
  signal.addEventListener("abort", () => leave("exit"));

  let current = await openConversation(frame, first);
  try {
    await greet(ui, folder, current.interactive);
    let leaving = departure();
    current.begin(prompt);
    for (let where = await leaving; where !== "exit"; where = await leaving) {
      // The next session opens first, so that a failure leaves the user where they were.
      const next = await openConversation(frame, optionsAfter(current, first, where.resume)).catch((error) => {
        ui.say(messageOf(error), "error");
      });
      leaving = departure();
      if (!next) continue;
      await close(ui, current, where.resume ? "resume" : "clear");
      current = next;
      ui.screen.newPage();
      await greet(ui, folder, current.interactive);
      current.begin();
    }
  } finally {
    // Hooks and servers can be slow to end, and Ctrl-C must work meanwhile.
    await ui.screen.lend(() => close(ui, current));
  }
}

/** A new session keeps the model and the mode that the user was in. A stored one has its own. */
function optionsAfter(
  { interactive }: Conversation,
  first: SessionOptions,
  resume: string | undefined,
): SessionOptions {
  const { sessionId: _id, fork: _fork, setup: _setup, store, ...options } = first;
  if (resume) return { ...options, resume };
  return {
    ...options,
    resume,
    handover: { from: "clear" },
    store: store && memoryStore(),
    model: interactive.model().id,
    permissionMode: modeOf(interactive.session)(),
  };
}

async function close(ui: Ui, { interactive: { session, logPath }, close }: Conversation, to?: "clear" | "resume") {
  ui.screen.uncover();
  ui.screen.show(undefined);
  await close(to).catch((error) => ui.say(messageOf(error), "error"));
  const isWorthResuming = logPath && session.entries.some(({ type }) => type === "user");
  if (isWorthResuming) ui.say(`To go on with this session: gaffer --resume ${session.id.slice(0, 8)}`, "quiet");
}
