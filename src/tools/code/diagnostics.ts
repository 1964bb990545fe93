// Three ways to get diagnostics. Asking has a definite answer, so listening is the last resort.
import type * as lsp from "vscode-languageserver-protocol";
import { oneLine } from "../../core/util/text.ts";
import { shown } from "../paths.ts";
import { type Connection, uriOf } from "./connection.ts";
import { settle } from "./project.ts";

/** Undefined where the server gave no verdict, which is not the same as a clean file. */
export type Verdicts = Map<string, lsp.Diagnostic[] | undefined>;

interface TsserverDiagnostic {
  start: { line: number; offset: number };
  text: string;
  code?: number;
  category: string;
}

const TSSERVER_REQUEST = "typescript.tsserverRequest";
const SEVERITIES = ["error", "error", "warning", "info"];
/** How long a server that has not spoken of a file is given to start. */
const PATIENCE_MS = 5000;

export async function diagnose(connection: Connection, files: string[], signal: AbortSignal): Promise<Verdicts> {
  const { capabilities, heard } = connection;
  const verdicts: Verdicts = new Map();
  if (capabilities.executeCommandProvider?.commands.includes(TSSERVER_REQUEST)) {
    for (const file of files) verdicts.set(file, await askTsserver(connection, file, signal));
    return verdicts;
  }
  const canAsk = Boolean(capabilities.diagnosticProvider);
  const hasSpoken = () => files.every((file) => heard.diagnostics.has(file)) || Date.now() - heard.at > PATIENCE_MS;
  await settle(connection, signal, () => canAsk || hasSpoken());
  for (const file of files) {
    // A server may do both: rust-analyzer answers for its own analysis, and announces the compiler's.
    const announced = heard.diagnostics.get(file);
    verdicts.set(file, canAsk ? [...(await ask(connection, file, signal)), ...(announced ?? [])] : announced);
  }
  return verdicts;
}

/** One line for each diagnostic. Hints are editor decoration, and are left out. */
export function describeVerdicts(
  cwd: string,
  verdicts: Verdicts,
  redact: (text: string) => string,
): { line: string; isError: boolean }[] {
  const lines = new Map<string, boolean>();
  for (const [file, diagnostics = []] of verdicts) {
    for (const { range, severity = 1, code, message } of diagnostics) {
      const kind = SEVERITIES[severity];
      const place = `${shown(cwd, file)}:${range.start.line + 1}:${range.start.character + 1}`;
      const text = oneLine(redact(typeof message === "string" ? message : message.value), 500);
      if (kind) lines.set(`${place}: ${kind}${code === undefined ? "" : ` ${code}`}: ${text}`, kind === "error");
    }
  }
  return [...lines].map(([line, isError]) => ({ line, isError }));
}

async function ask({ request }: Connection, file: string, signal: AbortSignal): Promise<lsp.Diagnostic[]> {
  const params = { textDocument: { uri: uriOf(file) } };
  return (await request<lsp.FullDocumentDiagnosticReport>("textDocument/diagnostic", params, signal)).items;
}

async function askTsserver({ request }: Connection, file: string, signal: AbortSignal) {
  const diagnostics: lsp.Diagnostic[] = [];
  for (const kind of ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"]) {
    const params = { command: TSSERVER_REQUEST, arguments: [kind, { file: uriOf(file) }] };
    const answer = await request<{ body?: TsserverDiagnostic[] } | null>("workspace/executeCommand", params, signal);
    if (!answer?.body) return undefined;
    for (const { start, text, code, category } of answer.body) {
      const at = { line: start.line - 1, character: start.offset - 1 };
      const severity = category === "error" ? 1 : category === "warning" ? 2 : 4;
      diagnostics.push({ range: { start: at, end: at }, message: text, code, severity });
    }
  }
  return diagnostics;
}
