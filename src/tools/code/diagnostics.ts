// Gets diagnostics by a tsserver request, by LSP's pull request, or failing those by waiting for them to be published.
import type * as lsp from "vscode-languageserver-protocol";
import { oneLine } from "../../core/util/text.ts";
import { shown } from "../paths.ts";
import { type Connection, uriOf } from "./connection.ts";
import { waitUntilIdle } from "./project.ts";

/** Undefined where the server reported nothing, which is not the same as a clean file. */
export type DiagnosticsByFile = Map<string, lsp.Diagnostic[] | undefined>;

interface Finding {
  line: string;
  isError: boolean;
  /** Known to be absent from the last commit. */
  isNew: boolean;
}

interface TsserverDiagnostic {
  start: { line: number; offset: number };
  text: string;
  code?: number;
  category: string;
}

const TSSERVER_REQUEST = "typescript.tsserverRequest";
const SEVERITIES = ["error", "error", "warning", "info"];
/** How long to wait for a silent server to publish a file's diagnostics. */
const FIRST_DIAGNOSTICS_MS = 5000;

export function isTsserver({ capabilities }: Connection): boolean {
  return capabilities.executeCommandProvider?.commands.includes(TSSERVER_REQUEST) === true;
}

export async function diagnose(
  connection: Connection,
  files: string[],
  signal: AbortSignal,
): Promise<DiagnosticsByFile> {
  const { capabilities, state } = connection;
  const byFile: DiagnosticsByFile = new Map();
  if (isTsserver(connection)) {
    for (const file of files) byFile.set(file, await fromTsserver(connection, file, signal));
    return byFile;
  }
  const canPull = Boolean(capabilities.diagnosticProvider);
  const hasPublished = () =>
    files.every((file) => state.diagnostics.has(file)) || Date.now() - state.at > FIRST_DIAGNOSTICS_MS;
  await waitUntilIdle(connection, signal, () => canPull || hasPublished());
  for (const file of files) {
    // A server may do both: rust-analyzer answers for its own analysis, and publishes the compiler's.
    const published = state.diagnostics.get(file);
    byFile.set(file, canPull ? [...(await ask(connection, file, signal)), ...(published ?? [])] : published);
  }
  return byFile;
}

/** One line for each diagnostic. Hints are editor decoration, and are left out. */
export function formatDiagnostics(
  cwd: string,
  byFile: DiagnosticsByFile,
  redact: (text: string) => string,
  fresh?: ReadonlySet<lsp.Diagnostic>,
): Finding[] {
  const findings = new Map<string, Finding>();
  for (const [file, diagnostics = []] of byFile) {
    for (const diagnostic of diagnostics) {
      const { range, severity = 1, code, message } = diagnostic;
      const kind = SEVERITIES[severity];
      const location = `${shown(cwd, file)}:${range.start.line + 1}:${range.start.character + 1}`;
      const text = oneLine(redact(typeof message === "string" ? message : message.value), 500);
      const line = `${location}: ${kind}${code === undefined ? "" : ` ${code}`}: ${text}`;
      if (kind) findings.set(line, { line, isError: kind === "error", isNew: fresh?.has(diagnostic) === true });
    }
  }
  return [...findings.values()];
}

async function ask({ request }: Connection, file: string, signal: AbortSignal): Promise<lsp.Diagnostic[]> {
  const params = { textDocument: { uri: uriOf(file) } };
  return (await request<lsp.FullDocumentDiagnosticReport>("textDocument/diagnostic", params, signal)).items;
}

/** Sends one of tsserver's own requests about a file. Undefined if it gives no answer. */
export async function askTsserver<Body>({ request }: Connection, kind: string, file: string, signal: AbortSignal) {
  const params = { command: TSSERVER_REQUEST, arguments: [kind, { file: uriOf(file) }] };
  return (await request<{ body?: Body } | null>("workspace/executeCommand", params, signal))?.body;
}

async function fromTsserver(connection: Connection, file: string, signal: AbortSignal) {
  const diagnostics: lsp.Diagnostic[] = [];
  for (const kind of ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"]) {
    const answer = await askTsserver<TsserverDiagnostic[]>(connection, kind, file, signal);
    if (!answer) return undefined;
    for (const { start, text, code, category } of answer) {
      const at = { line: start.line - 1, character: start.offset - 1 };
      const severity = category === "error" ? 1 : category === "warning" ? 2 : 4;
      diagnostics.push({ range: { start: at, end: at }, message: text, code, severity });
    }
  }
  return diagnostics;
}
