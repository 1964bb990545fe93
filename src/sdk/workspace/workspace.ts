import { relative } from "node:path";
import { loadConfig } from "../../config/load.ts";
import { findProject } from "../../config/locations.ts";
import { trustFolder } from "../../config/trust/trusted-folders.ts";
import type { Settings, Withheld } from "../../config/types.ts";
import type { Session } from "../../core/session.ts";
import { type ExecuteOptions, type ExecuteResult, execute } from "../../platform/process/execute.ts";
import { createProcesses } from "../../platform/process/spawn.ts";
import { redactorFor } from "../../platform/secrets/index.ts";
import { durableState, temporaryState, userHome } from "../../platform/state/state.ts";
import { usualModels } from "../../providers/usual-models.ts";
import { createSession } from "../create-session.ts";
import { chooseModels } from "../models.ts";
import type { SessionOptions } from "../options.ts";
import { workspaceAt } from "../resolve-options.ts";
import type { Buffers } from "./buffers.ts";
import { type Drafting, openDrafting } from "./drafting.ts";
import { type Attachment, attachedTexts, checkQuestion } from "./interactive.ts";
import { fileMentions } from "./mentions.ts";
import { openUserState } from "./user-state.ts";

/** A folder as an interactive front end needs it, before and across the sessions that a person opens there. */
export interface Workspace {
  /** Its real path. */
  readonly cwd: string;
  /** The folder whose project settings apply. */
  readonly projectDir: string;
  /** The folder that `setTrust` covers, with all below it. */
  readonly trustRoot: string;
  readonly trust: "trusted" | "declined" | "undecided";
  /** The project's settings that are left out for lack of trust. */
  readonly withheld: readonly Withheld[];
  readonly settings: Settings;
  /** Stores the user's decision. Open the workspace again for it to take effect. */
  setTrust(trusted: boolean): Promise<void>;
  /** Throws what `createSession` would if no model can be used, such as a MissingKey. */
  checkModel(): Promise<void>;
  /** The ids of models to offer in a menu: the usual ones and those of the settings, as far as they can be used. */
  listModels(): Promise<string[]>;
  /** A session with the workspace's options, and these over them. Its prompts can attach files as `@path`. */
  createSession(options?: InteractiveOptions): Promise<Session>;
  /** What the user typed here, oldest first. */
  history(): string[];
  addToHistory(input: string): void;
  /** Pasted paths, the clipboard and the user's editor, for a front end in a terminal. */
  readonly drafting: Drafting;
  /** The files that are not ignored, or as many as are found within a few seconds. */
  listFiles(): Promise<string[]>;
  /** Relative to the workspace, or else to `~`. */
  shortPath(path: string): string;
  /** Runs a command that the user gave, so no rule or sandbox applies. Its output is redacted. */
  exec(options: ExecOptions): Promise<ExecuteResult>;
  /** Puts a text on the user's clipboard, redacted, and says what took it. `toTerminal` writes an escape sequence. */
  copyText(text: string, toTerminal: (sequence: string) => void): Promise<"system" | "tmux" | "terminal">;
  /** Ends what `exec` started, and removes pasted images. Sessions are closed separately. */
  close(): Promise<void>;
}

type ExecOptions = Omit<ExecuteOptions, "cwd" | "verbatim">;

interface InteractiveOptions extends SessionOptions {
  /** Asks whether a detected check runs after each change, or only on /verify. With no answer, the rules decide. */
  askAboutCheck?(command: string, signal: AbortSignal): Promise<"auto" | "manual" | undefined>;
  /** Called once for each prompt that is accepted, for the texts that go with it. */
  takeAttachments?(): readonly Attachment[];
  /** An editor's open files. One with unsaved changes is not written until it is saved. */
  buffers?: Buffers;
}

const MAX_LISTING_BYTES = 16 * 2 ** 20;

/** Reads the settings, and starts nothing. An untrusted project is no error: see `trust` and `withheld`. */
export async function openWorkspace(given: SessionOptions = {}): Promise<Workspace> {
  const options: SessionOptions = { ...given, untrusted: "restrict" };
  const cwd = workspaceAt(options.cwd ?? process.cwd());
  const hostEnv = options.env ?? process.env;
  const config = await loadConfig(options, hostEnv, cwd);
  const { settings } = config;
  const env = { ...hostEnv, ...settings.env };
  const processes = createProcesses(env, settings.processes?.keep, redactorFor(hostEnv, config));
  const project = findProject(cwd, hostEnv);
  const home = userHome(hostEnv);
  const userState = openUserState(hostEnv, cwd, options.store === undefined, processes.redactor);
  const untrusted = () => (userState.declinedTrust() ? "declined" : "undecided");

  function shortPath(path: string): string {
    if (path.startsWith(`${cwd}/`)) return relative(cwd, path);
    return `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
  }

  const { drafting, pastes, close: closeDrafting } = openDrafting({ cwd, env: hostEnv }, processes, shortPath);

  async function openSession(interactive: InteractiveOptions = {}): Promise<Session> {
    const { askAboutCheck, takeAttachments, buffers, ...overrides } = interactive;
    const merged = { ...options, ...overrides };
    const extensions = [...(merged.extensions ?? []), fileMentions({ env, shortPath, pastes })];
    if (takeAttachments) extensions.push(attachedTexts(takeAttachments));
    if (buffers) {
      const stateOf = (id: string) => (merged.store ? temporaryState(hostEnv) : durableState(hostEnv, cwd, id));
      extensions.push((await import("./buffers.ts")).unsavedChanges(buffers, processes, stateOf));
    }
    const detectsCheck = merged.detectChecks && merged.checks === undefined && !settings.verify?.checks?.length;
    if (askAboutCheck && detectsCheck) {
      const ask = async (command: string, signal: AbortSignal) => {
        const choice = await askAboutCheck(command, signal);
        if (choice) await session.command(`/checks ${choice}`);
      };
      extensions.push(checkQuestion(hostEnv, ask));
    }
    const session = await createSession({ ...merged, extensions });
    return session;
  }

  return {
    cwd,
    projectDir: config.projectDir,
    trustRoot: project.main ?? project.root,
    trust: config.trusted ? "trusted" : untrusted(),
    withheld: config.withheld,
    settings,
    async setTrust(trusted) {
      if (trusted || config.trusted) await trustFolder(cwd, hostEnv, { revoke: !trusted });
      if (!trusted) userState.declineTrust();
    },
    async checkModel() {
      await chooseModels(options, config, env);
    },
    async listModels() {
      const { model, fallbackModel, models = {}, availableModels = [], catalogue = {} } = settings;
      const configured = [
        model,
        fallbackModel,
        ...Object.values(models),
        ...availableModels,
        ...Object.keys(catalogue),
      ];
      const names = [...configured, ...usualModels()].filter((name) => typeof name === "string");
      const tries = await Promise.allSettled(
        names.map((name) => chooseModels({ ...options, model: name }, config, env)),
      );
      return [...new Set(tries.flatMap((one) => (one.status === "fulfilled" ? one.value.models.current().id : [])))];
    },
    createSession: openSession,
    history: userState.history,
    addToHistory: userState.remember,
    drafting,
    async listFiles() {
      const { rgPath } = await import("@vscode/ripgrep");
      const command = [rgPath, "--no-config", "--files", "--null", "--hidden", "--no-require-git", "--glob=!.git"];
      const listing = { command, cwd, timeoutMs: 3000, maxBytes: MAX_LISTING_BYTES, verbatim: true };
      const { stdout } = await execute(processes, listing);
      return stdout.split("\0").slice(0, -1);
    },
    shortPath,
    exec: (job) => execute(processes, { ...job, cwd }),
    async copyText(text, toTerminal) {
      const { copyText } = await import("../../platform/process/copy-text.ts");
      return copyText(processes.redactor.redact(text), hostEnv, toTerminal);
    },
    close() {
      closeDrafting();
      return processes.close();
    },
  };
}
