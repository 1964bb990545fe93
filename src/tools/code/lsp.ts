import { extname } from "node:path";
import type { Diagnostic } from "vscode-languageserver-protocol";
import { messageOf } from "../../core/errors.ts";
import { createMutex } from "../../core/util/mutex.ts";
import { count } from "../../core/util/text.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { shown } from "../paths.ts";
import { listFiles } from "../search/ripgrep.ts";
import { permitted, withheldNote } from "../search/select.ts";
import { MAX_CHECKED_FILES, startWorkspaceCheck } from "./check-workspace.ts";
import { type DiagnosticsByFile, diagnose, formatDiagnostics } from "./diagnostics.ts";
import {
  fileSymbols,
  hover,
  type LspContext,
  locations,
  positionOf,
  type Target,
  workspaceSymbols,
} from "./navigation.ts";
import { MAX_SOURCE_BYTES, openProject, type Project, stampOf, waitUntilIdle } from "./project.ts";
import { candidatesFor, type LspConfig, type Server, serverFor } from "./servers.ts";

interface LspInput extends Target {
  action: "diagnostics" | "definition" | "references" | "hover" | "symbols";
  query?: string;
}

export type Lsp = ReturnType<typeof openLsp>;

/** Gets a server ready to be asked about some files of one language. */
type OpenServer = (server: Server, wanted: string[]) => Promise<LspContext & { project: Project }>;

const TIME_LIMIT_MS = 180_000;
const MAX_LINES = 200;

export function openLsp(dependencies: ToolDependencies, config: LspConfig) {
  const projects = new Map<string, Project>();
  const lock = createMutex();

  async function answer(input: LspInput, signal: AbortSignal): Promise<string[]> {
    const files = (await listFiles(dependencies, { root: dependencies.cwd, signal }, () => true)).sort();
    const openServer: OpenServer = async (server, wanted) => {
      const project = projects.get(server.name) ?? openProject(dependencies, server);
      projects.set(server.name, project);
      return { dependencies, signal, project, connection: await project.sync(files, wanted, signal) };
    };
    if (input.file !== "*")
      return aboutFile(input, () => openServer(serverFor(dependencies, config, input.file), [input.file]));
    return aboutWorkspace({ dependencies, config, files, openServer, signal }, input);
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
    ask: (input: LspInput, signal: AbortSignal) => lock(() => answerInTime(input, signal)),
    close: async () => void (await Promise.all([...projects.values()].map((project) => project.stop()))),
  };
}

async function aboutFile(input: LspInput, openServer: () => Promise<LspContext>): Promise<string[]> {
  const { action, file } = input;
  if (!stampOf(file)) throw new Error(`${file} is missing, not a file, or over ${MAX_SOURCE_BYTES} bytes.`);
  if (action === "symbols") return listed(await fileSymbols(await openServer(), file), "No symbols.");
  if (action === "diagnostics") {
    const { dependencies, connection, signal } = await openServer();
    return report(dependencies, await diagnose(connection, [file], signal));
  }
  const position = positionOf(input);
  const context = await openServer();
  await waitUntilIdle(context.connection, context.signal);
  const lines =
    action === "hover" ? await hover(context, file, position) : await locations(context, action, file, position);
  return listed(lines, `No ${action} found at ${position.line + 1}:${position.character + 1}.`);
}

interface WorkspaceQuery {
  dependencies: ToolDependencies;
  config: LspConfig;
  files: string[];
  openServer: OpenServer;
  signal: AbortSignal;
}

async function aboutWorkspace(workspace: WorkspaceQuery, { action, query, symbol }: LspInput): Promise<string[]> {
  if (action === "symbols") {
    const lines: string[] = [];
    const notes = await eachLanguage(workspace, async (server, files) => {
      const context = await workspace.openServer(server, files.slice(0, MAX_CHECKED_FILES));
      await waitUntilIdle(context.connection, context.signal);
      lines.push(...(await workspaceSymbols(context, query ?? symbol ?? "")));
    });
    return [...listed(lines, "No symbols."), ...notes];
  }
  if (action !== "diagnostics") throw new Error(`${action} needs one file. Only diagnostics and symbols take "*".`);
  const check = await startWorkspaceCheck(workspace.dependencies, workspace.signal);
  const problems = await eachLanguage(workspace, (server, files) =>
    check.checkLanguage(files, (wanted) => workspace.openServer(server, wanted)),
  );
  const { byFile, fresh, notes } = check.result();
  return [...report(workspace.dependencies, byFile, fresh), ...notes, ...problems];
}

/** Does `work` for each server's files, and returns notes on what was left out. Throws if nothing could be done. */
async function eachLanguage(workspace: WorkspaceQuery, work: (server: Server, files: string[]) => Promise<void>) {
  const { dependencies, config, signal } = workspace;
  const supported = workspace.files.filter((path) => candidatesFor(config, path).length > 0);
  const { files, withheld } = await permitted(dependencies, supported);
  const groups = new Map<string | undefined, [string, ...string[]]>();
  for (const path of files) {
    const name = candidatesFor(config, path)[0]?.name;
    const group = groups.get(name);
    if (group) group.push(path);
    else groups.set(name, [path]);
  }
  if (groups.size === 0)
    throw new Error("No file here has a known language server. Add one to lspServers in settings.");
  const problems: string[] = [];
  for (const group of groups.values()) {
    try {
      await work(serverFor(dependencies, config, group[0]), group);
    } catch (error) {
      signal.throwIfAborted();
      const kinds = [...new Set(group.map((path) => extname(path)))].sort().join(", ");
      problems.push(`${count(group.length, "file")} (${kinds}) not covered. ${messageOf(error)}`);
    }
  }
  if (problems.length === groups.size) throw new Error(problems.join("\n"));
  return [...problems.map((problem) => `[${problem}]`), ...withheldNote(withheld)];
}

function report({ cwd, host }: ToolDependencies, byFile: DiagnosticsByFile, fresh?: ReadonlySet<Diagnostic>): string[] {
  const found = formatDiagnostics(cwd, byFile, host.redact, fresh).sort(
    (a, b) => Number(b.isError) - Number(a.isError),
  );
  const added = found.flatMap(({ line, isNew }) => (isNew ? [line] : []));
  const others = found.flatMap(({ line, isNew }) => (isNew ? [] : [line]));
  const headed = ["New since the last commit:", ...added, ...(others.length > 0 ? ["Others:", ...others] : [])];
  const errors = found.filter(({ isError }) => isError).length;
  const open = [...byFile].flatMap(([file, diagnostics]) => (diagnostics ? [] : [shown(cwd, file)]));
  const checked = count(byFile.size - open.length, "file");
  const examples = `${open.slice(0, 5).join(", ")}${open.length > 5 ? ", …" : ""}`;
  return [
    `Checked ${checked}: ${count(errors, "error")}, ${count(found.length - errors, "warning")}.`,
    ...listed(added.length > 0 ? headed : others),
    ...(open.length > 0 ? [`[No verdict on ${count(open.length, "file")}: ${examples}]`] : []),
  ];
}

function listed(lines: string[], ...ifNone: string[]): string[] {
  if (lines.length === 0) return ifNone;
  return lines.length <= MAX_LINES ? lines : [...lines.slice(0, MAX_LINES), `[and ${lines.length - MAX_LINES} more]`];
}
