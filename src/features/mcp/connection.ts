// One connection to one server, from the handshake to its end.
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import {
  Client,
  InsufficientScopeError,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SSEClientTransport,
  SseError,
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
import { type InProcessServers, inProcessTransport, type OnElicitation } from "./in-process.ts";
import { takesSignIn } from "./oauth/sign-in.ts";
import { signInStore } from "./oauth/store.ts";
import { tokenSource } from "./oauth/tokens.ts";
import { stdioTransport } from "./stdio.ts";

const MAX_LIST_PAGES = 1_000;
const TERMINATE_TIMEOUT_MS = 1_000;
const RELISTEN_MS = { first: 250, longest: 30_000 };

export interface McpDependencies {
  processes: Processes;
  env: Environment;
  /** Without the variables of any settings. */
  hostEnv: Environment;
  cwd: string;
  projectDir: string;
  inProcess?: InProcessServers;
  onElicitation?: OnElicitation;
}

export type Connection = ReturnType<typeof createConnection>;

export function createConnection(setting: McpServerSetting, dependencies: McpDependencies) {
  const { env, hostEnv, processes } = dependencies;
  const store = "url" in setting && takesSignIn(setting) && signInStore(setting.url, hostEnv, processes.redactor);
  const tokens = store ? tokenSource(store, fetchVia(env)) : undefined;
  const transport = transportFor(setting, dependencies, tokens);
  const client = new Client(
    { name: "gaffer", version: version() },
    {
      capabilities: { roots: {}, elicitation: { form: {}, url: {} } },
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
    /** Whether a new sign-in would mend this error. If the server wants more scopes, that sign-in will ask for them. */
    async needsSignIn(error: unknown): Promise<boolean> {
      if (!tokens) return false;
      if (!(error instanceof InsufficientScopeError)) return statusOf(error) === 401;
      await tokens.wantScope(error.requiredScope);
      return true;
    },
    /** Whether someone has signed in since this connection was refused. */
    hasNewToken: () => !!store && ![undefined, tokens?.lastGiven()].includes(store.read().grant?.tokens.access_token),
    /** Whether only the answer was bad, and the connection still works. */
    isStillUsable: (error: unknown) =>
      error instanceof SdkHttpError || (error instanceof SdkError && error.code === SdkErrorCode.InvalidResult),
    /** An error of this connection, in one line for the user or the model. */
    explain: (error: unknown) => transport.exitReason?.() ?? oneLine(processes.redactor.redact(describe(error)), 400),
    async close() {
      closing.abort();
      if (transport instanceof StreamableHTTPClientTransport) {
        await waitAtMost(transport.terminateSession(), TERMINATE_TIMEOUT_MS);
      }
      await transport.close();
      await tokens?.settled();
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

function statusOf(error: unknown): number | undefined {
  if (error instanceof UnauthorizedError) return 401;
  if (error instanceof InsufficientScopeError) return 403;
  if (error instanceof SseError) return error.code;
  return error instanceof SdkHttpError ? error.status : undefined;
}

function describe(error: unknown): string {
  const status = statusOf(error);
  if (status === 401 || status === 403) {
    return `It refused access (HTTP ${status}). Check the token in its "headers", or the rights of your account.`;
  }
  return status ? `HTTP ${status}. ${messageOf(error)}` : messageOf(error);
}

function transportFor(
  setting: McpServerSetting,
  { processes, env, cwd, projectDir, inProcess }: McpDependencies,
  tokens: ReturnType<typeof tokenSource> | undefined,
): Transport & { exitReason?(): string | undefined } {
  const ofHost = inProcessTransport(setting, inProcess);
  if (ofHost) return ofHost;
  if ("command" in setting) {
    return stdioTransport(processes, {
      command: [setting.command, ...(setting.args ?? [])],
      cwd: resolve(cwd, setting.cwd ?? "."),
      env: { CLAUDE_PROJECT_DIR: projectDir, ...setting.env },
    });
  }
  const options = {
    fetch: tokens?.fetch ?? fetchVia(env),
    authProvider: tokens?.authProvider,
    requestInit: { headers: setting.headers },
  };
  const url = new URL(setting.url);
  return setting.type === "sse"
    ? new SSEClientTransport(url, options)
    : new StreamableHTTPClientTransport(url, options);
}
