// One running language server, spoken to over its stdin and stdout.
import { basename } from "node:path";
import { Writable } from "node:stream";
import { fileURLToPath, pathToFileURL } from "node:url";
import { createMessageConnection, StreamMessageReader, StreamMessageWriter } from "vscode-jsonrpc/node";
import type * as lsp from "vscode-languageserver-protocol";
import { messageOf } from "../../core/errors.ts";
import { unlessAborted } from "../../core/util/abort.ts";
import { createExcerpt } from "../../platform/process/excerpt.ts";
import type { ToolDependencies } from "../dependencies.ts";
import type { Server } from "./servers.ts";

/** What is known from the server's notifications. */
interface ServerState {
  /** Its latest diagnostics, by path. */
  diagnostics: Map<string, lsp.Diagnostic[]>;
  /** The jobs that it says it is busy with. */
  jobs: Set<string | number>;
  /** When it last reported either. */
  at: number;
  /** Whether it has asked to be told of changed files. */
  watches: boolean;
  exited: boolean;
}

export interface Connection {
  capabilities: lsp.ServerCapabilities;
  state: ServerState;
  request<Result>(method: string, params: object, signal: AbortSignal): Promise<Result>;
  notify(method: string, params: object): Promise<void>;
  stop(): Promise<void>;
}

const CAPABILITIES: lsp.ClientCapabilities = {
  window: { workDoneProgress: true },
  workspace: { configuration: true, workspaceFolders: true, didChangeWatchedFiles: { dynamicRegistration: true } },
  textDocument: {
    publishDiagnostics: {},
    diagnostic: {},
    hover: { contentFormat: ["markdown", "plaintext"] },
    documentSymbol: { hierarchicalDocumentSymbolSupport: true },
  },
};

export const uriOf = (path: string) => pathToFileURL(path).href;
export const pathOf = (uri: string) => (uri.startsWith("file:") ? fileURLToPath(uri) : uri);

export async function connect(
  { sandboxed, services, cwd }: ToolDependencies,
  server: Server,
  signal: AbortSignal,
): Promise<Connection> {
  // Servers run build scripts and plugins of the project, so they go where the model's commands go.
  const command = [server.command, ...(server.args ?? [])];
  const child = sandboxed.spawn({ command, cwd, env: server.env, stdio: "pipe" });
  services.sandbox?.stopOnEntering(child);
  const { stdin, stdout, stderr } = child.process;
  if (!stdin || !stdout) throw new Error(`${server.command} could not be started.`);
  const errors = createExcerpt(1000);
  const redacting = sandboxed.redactor.stream(errors.add);
  stderr?.on("data", redacting.write).on("end", redacting.end);
  const rpc = createMessageConnection(
    new StreamMessageReader(stdout),
    new StreamMessageWriter(ignoringWriteErrors(stdin)),
  );
  const folders = [{ uri: uriOf(cwd), name: basename(cwd) }];
  const state = listen(rpc, folders);

  const exitError = child.exited.then(async (code): Promise<never> => {
    state.exited = true;
    await new Promise(setImmediate);
    throw new Error(`${server.command} exited with code ${code}. ${errors.text().trim()}`);
  });
  exitError.catch(() => {});
  const request = <Result>(method: string, params: object, until: AbortSignal) =>
    unlessAborted(Promise.race([rpc.sendRequest<Result>(method, params), exitError]), until);
  const stop = () => child.stop().finally(() => rpc.dispose());
  try {
    // No process id is given: a sandboxed server cannot see ours, and would take us for dead.
    const params = {
      processId: null,
      rootUri: uriOf(cwd),
      workspaceFolders: folders,
      capabilities: CAPABILITIES,
      initializationOptions: server.initializationOptions,
    };
    const { capabilities } = await request<lsp.InitializeResult>("initialize", params, signal);
    await rpc.sendNotification("initialized", {});
    return { capabilities, state, request, notify: (method, params) => rpc.sendNotification(method, params), stop };
  } catch (error) {
    await stop();
    const advice = server.install ? `\nTo install it: ${server.install}` : "";
    throw new Error(`The ${server.name} language server did not start: ${messageOf(error)}${advice}`);
  }
}

function listen(rpc: ReturnType<typeof createMessageConnection>, folders: lsp.WorkspaceFolder[]): ServerState {
  const state: ServerState = { diagnostics: new Map(), jobs: new Set(), at: Date.now(), watches: false, exited: false };
  rpc.onNotification("textDocument/publishDiagnostics", ({ uri, diagnostics }: lsp.PublishDiagnosticsParams) => {
    state.diagnostics.set(pathOf(uri), diagnostics);
    state.at = Date.now();
  });
  rpc.onUnhandledProgress(({ token, value }) => {
    if (value?.kind === "begin") state.jobs.add(token);
    if (value?.kind === "end") state.jobs.delete(token);
    state.at = Date.now();
  });
  rpc.onRequest("client/registerCapability", ({ registrations }: lsp.RegistrationParams) => {
    state.watches ||= registrations.some(({ method }) => method === "workspace/didChangeWatchedFiles");
  });
  rpc.onRequest("workspace/configuration", ({ items }: lsp.ConfigurationParams) => items.map(() => null));
  rpc.onRequest("workspace/workspaceFolders", () => folders);
  rpc.onRequest("workspace/applyEdit", () => ({ applied: false }));
  rpc.onRequest(() => null);
  rpc.listen();
  return state;
}

/** A failed write would surface in vscode-jsonrpc as an unhandled rejection. The server's exit is reported instead. */
function ignoringWriteErrors(stdin: NodeJS.WritableStream): Writable {
  stdin.on("error", () => {});
  return new Writable({ write: (chunk, _encoding, done) => void stdin.write(chunk, () => done()) });
}
