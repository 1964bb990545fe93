// One connection to one server, from the handshake to its end.
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import {
  Client,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import { CfWorkerJsonSchemaValidator } from "@modelcontextprotocol/client/validators/cf-worker";
import type { McpServerSetting } from "../../config/types.ts";
import { messageOf } from "../../core/errors.ts";
import { sleep, unlessAborted, waitAtMost } from "../../core/util/abort.ts";
import { oneLine } from "../../core/util/text.ts";
import { fetchVia } from "../../platform/http/fetch.ts";
import type { Environment, Processes } from "../../platform/process/spawn.ts";
import { version } from "../../platform/program.ts";
import { stdioTransport } from "./stdio.ts";

const MAX_LIST_PAGES = 1_000;
const TERMINATE_TIMEOUT_MS = 1_000;
const RELISTEN_MS = { first: 250, longest: 30_000 };

export interface McpDependencies {
  processes: Processes;
  env: Environment;
  cwd: string;
  projectDir: string;
}

export type Connection = ReturnType<typeof createConnection>;

export function createConnection(setting: McpServerSetting, dependencies: McpDependencies) {
  const transport = transportFor(setting, dependencies);
  const client = new Client(
    { name: "gaffer", version: version() },
    {
      capabilities: { roots: {} },
      jsonSchemaValidator: new CfWorkerJsonSchemaValidator(),
      listMaxPages: MAX_LIST_PAGES,
      // The default logger writes to stdout, where the results go.
      logger: {},
      // Probing ends some stdio servers, so only HTTP servers are asked for the newest protocol.
      versionNegotiation: { mode: setting.type === "http" ? "auto" : "legacy" },
    },
  );
  client.setRequestHandler("roots/list", () => ({ roots: [{ uri: pathToFileURL(dependencies.cwd).href }] }));
  const closing = new AbortController();
  return {
    client,
    listenForChanges: (onListening: () => void) => listenForChanges(client, closing.signal, onListening),
    open: (signal: AbortSignal, timeout: number) =>
      unlessAborted(client.connect(transport, { signal, timeout }), signal),
    /**
     * Whether the server has forgotten this session, and so did nothing with the request.
     * The specification says 404. Many servers follow its first examples, and say 400.
     */
    isSessionExpired: (error: unknown) =>
      error instanceof SdkHttpError && [400, 404].includes(error.status) && !!transport.sessionId,
    /** Whether only the answer was bad, and the connection still works. */
    isStillUsable: (error: unknown) =>
      error instanceof SdkHttpError || (error instanceof SdkError && error.code === SdkErrorCode.InvalidResult),
    /** An error of this connection, in one line for the user or the model. */
    explain: (error: unknown) =>
      transport.exitReason?.() ?? oneLine(dependencies.processes.redactor.redact(describe(error)), 400),
    async close() {
      closing.abort();
      if (transport instanceof StreamableHTTPClientTransport) {
        await waitAtMost(transport.terminateSession(), TERMINATE_TIMEOUT_MS);
      }
      await transport.close();
    },
  };
}

/**
 * From revision 2026-07-28 on, a server announces changes of its lists only on a stream that the client opens. This
 * keeps one open. `onListening` is called each time that it opens, since changes before then were not announced.
 */
async function listenForChanges(client: Client, signal: AbortSignal, onListening: () => void): Promise<void> {
  const { tools, prompts } = client.getServerCapabilities() ?? {};
  if (client.getProtocolEra() !== "modern" || !(tools?.listChanged || prompts?.listChanged)) return;
  const filter = { toolsListChanged: tools?.listChanged, promptsListChanged: prompts?.listChanged };
  for (let delay = RELISTEN_MS.first; !signal.aborted; delay = Math.min(2 * delay, RELISTEN_MS.longest)) {
    try {
      const { closed } = await client.listen(filter);
      onListening();
      await closed;
    } catch (error) {
      // The server has answered that it offers no such stream. Its tools work all the same.
      if (error instanceof ProtocolError) return;
    }
    await sleep(delay, signal).catch(() => {});
  }
}

export function isTimeout(error: unknown): boolean {
  return error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
}

function describe(error: unknown): string {
  const status = error instanceof SdkHttpError ? error.status : undefined;
  if (error instanceof UnauthorizedError || status === 401 || status === 403) {
    return 'It refused access. Put a valid token in its "headers": Gaffer does not sign in with OAuth.';
  }
  return status ? `HTTP ${status}. ${messageOf(error)}` : messageOf(error);
}

function transportFor(
  setting: McpServerSetting,
  { processes, env, cwd, projectDir }: McpDependencies,
): Transport & { exitReason?(): string | undefined } {
  if ("command" in setting) {
    return stdioTransport(processes, {
      command: [setting.command, ...(setting.args ?? [])],
      cwd: resolve(cwd, setting.cwd ?? "."),
      env: { CLAUDE_PROJECT_DIR: projectDir, ...setting.env },
    });
  }
  const options = { fetch: fetchVia(env), requestInit: { headers: setting.headers } };
  const url = new URL(setting.url);
  return setting.type === "sse"
    ? new SSEClientTransport(url, options)
    : new StreamableHTTPClientTransport(url, options);
}
