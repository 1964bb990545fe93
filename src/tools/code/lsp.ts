import { extname } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { createMutex } from "../../core/util/mutex.ts";
import { count } from "../../core/util/text.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { shown } from "../paths.ts";
import { listFiles } from "../search/ripgrep.ts";
import { permitted, withheldNote } from "../search/select.ts";
import { describeVerdicts, diagnose, type Verdicts } from "./diagnostics.ts";
import { type Asking, fileSymbols, hover, places, positionOf, type Target, workspaceSymbols } from "./navigation.ts";
import { MAX_SOURCE_BYTES, openProject, type Project, settle, stampOf } from "./project.ts";
import { candidatesFor, type LanguageSetup, type Server, serverFor } from "./servers.ts";

interface LspInput extends Target {
  action: "diagnostics" | "definition" | "references" | "hover" | "symbols";
  query?: string;
}

export interface Lsp {
  ask(input: LspInput, signal: AbortSignal): Promise<string>;
  close(): Promise<void>;
}

/** Gets a server ready to be asked about some files of one language. */
type Reach = (server: Server, wanted: string[]) => Promise<Asking>;

const TIME_LIMIT_MS = 180_000;
const MAX_CHECKED_FILES = 1000;
const MAX_LINES = 200;

export function openLsp(dependencies: ToolDependencies, setup: LanguageSetup): Lsp {
  const projects = new Map<string, Project>();
  const inTurn = createMutex();

  async function answer(input: LspInput, signal: AbortSignal): Promise<string[]> {
    const files = (await listFiles(dependencies, { root: dependencies.cwd, signal }, () => true)).sort();
    const reach: Reach = async (server, wanted) => {
      const project = projects.get(server.name) ?? openProject(dependencies, server);
      projects.set(server.name, project);
      return { dependencies, signal, connection: await project.sync(files, wanted, signal) };
    };
    if (input.file !== "*")
      return aboutFile(input, () => reach(serverFor(dependencies, setup, input.file), [input.file]));
    return aboutWorkspace({ dependencies, setup, files, reach, signal }, input);
  }

  async function answerInTime(input: LspInput, outer: AbortSignal): Promise<string> {
    const limit = AbortSignal.timeout(TIME_LIMIT_MS);
    try {
      return (await answer(input, AbortSignal.any([outer, limit]))).join("\n");
    } catch (error) {
      if (!limit.aborted) throw error;
      throw new Error(`The language server gave no answer in ${TIME_LIMIT_MS / 1000} s. It may still be indexing.`);
    }
  }

  return {
    // One at a time, since a call may restart the server that another is using.
    ask: (input, signal) => inTurn(() => answerInTime(input, signal)),
    close: async () => void (await Promise.all([...projects.values()].map((project) => project.stop()))),
  };
}

async function aboutFile(input: LspInput, reach: () => Promise<Asking>): Promise<string[]> {
  const { action, file } = input;
  if (!stampOf(file)) throw new Error(`${file} is missing, not a file, or over ${MAX_SOURCE_BYTES} bytes.`);
  if (action === "symbols") return listed(await fileSymbols(await reach(), file), "No symbols.");
  if (action === "diagnostics") {
    const { dependencies, connection, signal } = await reach();
    return report(dependencies, await diagnose(connection, [file], signal));
  }
  const position = positionOf(input);
  const asking = await reach();
  await settle(asking.connection, asking.signal);
  const lines = action === "hover" ? await hover(asking, file, position) : await places(asking, action, file, position);
  return listed(lines, `No ${action} found at ${position.line + 1}:${position.character + 1}.`);
}

interface ClassifiedChanges {
  dependencies: ToolDependencies;
  setup: LanguageSetup;
  files: string[];
  reach: Reach;
  signal: AbortSignal;
}

async function aboutWorkspace(survey: ClassifiedChanges, { action, query, symbol }: LspInput): Promise<string[]> {
  if (action === "symbols") {
    const lines: string[] = [];
    const notes = await eachLanguage(survey, async (server, files) => {
      const asking = await survey.reach(server, files.slice(0, MAX_CHECKED_FILES));
      await settle(asking.connection, asking.signal);
      lines.push(...(await workspaceSymbols(asking, query ?? symbol ?? "")));
    });
    return [...listed(lines, "No symbols."), ...notes];
  }
  if (action !== "diagnostics") throw new Error(`${action} needs one file. Only diagnostics and symbols take "*".`);
  const verdicts: Verdicts = new Map();
  const notes = await eachLanguage(survey, async (server, files) => {
    const checked = files.slice(0, MAX_CHECKED_FILES).filter(stampOf);
    const { connection, signal } = await survey.reach(server, checked);
    const found = await diagnose(connection, checked, signal);
    for (const file of files) verdicts.set(file, found.get(file));
  });
  return [...report(survey.dependencies, verdicts), ...notes];
}

/** Does `work` for each server's files, and returns notes on what was left out. Throws if nothing could be done. */
async function eachLanguage(survey: ClassifiedChanges, work: (server: Server, files: string[]) => Promise<void>) {
  const { dependencies, setup, signal } = survey;
  const { files, withheld } = await permitted(
    dependencies,
    survey.files.filter((path) => candidatesFor(setup, path).length > 0),
  );
  const groups = new Map<string | undefined, [string, ...string[]]>();
  for (const path of files) {
    const name = candidatesFor(setup, path)[0]?.name;
    if (!groups.get(name)?.push(path)) groups.set(name, [path]);
  }
  if (groups.size === 0)
    throw new Error("No file here has a known language server. Add one to lspServers in settings.");
  const problems: string[] = [];
  for (const group of groups.values()) {
    try {
      await work(serverFor(dependencies, setup, group[0]), group);
    } catch (error) {
      signal.throwIfAborted();
      problems.push(`${count(group.length, `${extname(group[0])} file`)} not covered. ${messageOf(error)}`);
    }
  }
  if (problems.length === groups.size) throw new Error(problems.join("\n"));
  return [...problems.map((problem) => `[${problem}]`), ...withheldNote(withheld)];
}

function report({ cwd, host }: ToolDependencies, verdicts: Verdicts): string[] {
  const found = describeVerdicts(cwd, verdicts, host.redact).sort((a, b) => Number(b.isError) - Number(a.isError));
  const errors = found.filter(({ isError }) => isError).length;
  const open = [...verdicts].flatMap(([file, verdict]) => (verdict ? [] : [shown(cwd, file)]));
  const checked = count(verdicts.size - open.length, "file");
  const examples = `${open.slice(0, 5).join(", ")}${open.length > 5 ? ", …" : ""}`;
  return [
    `Checked ${checked}: ${count(errors, "error")}, ${count(found.length - errors, "warning")}.`,
    ...listed(found.map(({ line }) => line)),
    ...(open.length > 0 ? [`[No verdict on ${count(open.length, "file")}: ${examples}]`] : []),
  ];
}

function listed(lines: string[], ...ifNone: string[]): string[] {
  if (lines.length === 0) return ifNone;
  return lines.length <= MAX_LINES ? lines : [...lines.slice(0, MAX_LINES), `[and ${lines.length - MAX_LINES} more]`];
}
