// The Agent Client Protocol, by which editors use Gaffer. It is a client of the public API, like any other front end.
import { isAbsolute } from "node:path";
import { isDeepStrictEqual } from "node:util";
import {
  type AgentContext,
  agent,
  type ClientCapabilities,
  type InitializeResponse,
  type McpServer,
  MessageTooLargeError,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
  type ResumeSessionRequest,
  type SessionInfo,
} from "@agentclientprotocol/sdk";
import { messageOf, UsageError } from "../core/errors.ts";
import { listSessions, listWorkspaces, MissingKey, type SessionOptions, version } from "../sdk/index.ts";
import { type Conversation, createConversation } from "./conversation.ts";
import { createEditor } from "./editor.ts";
import { readPrompt } from "./prompt.ts";

export interface ServeOptions {
  /** For every session. The editor adds the folder, and its own servers. */
  options: SessionOptions;
  input: ReadableStream<Uint8Array>;
  output: WritableStream<Uint8Array>;
  /** Asks for an orderly end. */
  signal: AbortSignal;
}

const ERROR_CODES = { authRequired: -32000, notFound: -32002, invalidParams: -32602, internal: -32603 };

/** Serves one editor until it disconnects, and then closes all of its sessions. */
export async function serveEditor({ options, input, output, signal }: ServeOptions): Promise<void> {
  const conversations = new Map<string, Conversation>();
  const closing = new Set<Promise<void>>();
  let capabilities: ClientCapabilities = {};

  function find(sessionId: string): Conversation {
    const conversation = conversations.get(sessionId);
    if (conversation) return conversation;
    throw new RequestError(ERROR_CODES.notFound, `The session ${sessionId} is not open.`);
  }

  function close(sessionId: string): Promise<void> {
    const closed = find(sessionId).close();
    conversations.delete(sessionId);
    closing.add(closed);
    return closed.finally(() => closing.delete(closed));
  }

  /** The session is listed before it opens, so that a disconnect meanwhile closes it too. */
  async function open<State>(
    client: AgentContext,
    request: ResumeSessionRequest,
    begin: (conversation: Conversation) => Promise<State>,
  ): Promise<State> {
    const { sessionId, cwd } = request;
    const sessionOptions = optionsFor(options, request);
    // Other servers or folders take a new start.
    while (conversations.has(sessionId)) {
      const folder = find(sessionId).options.cwd;
      if (folder !== cwd) throw new UsageError(`The session ${sessionId} is open in ${folder}.`);
      await close(sessionId);
    }
    connection.signal.throwIfAborted();
    const conversation = createConversation(createEditor(client, capabilities, sessionId, cwd), sessionOptions);
    conversations.set(sessionId, conversation);
    try {
      return await begin(conversation);
    } catch (error) {
      if (conversations.get(sessionId) === conversation) conversations.delete(sessionId);
      throw error;
    }
  }

  /** An editor also loads an open session, when the user returns to it. Its work then goes on. */
  function resume(client: AgentContext, request: ResumeSessionRequest, replays: boolean) {
    const known = conversations.get(request.sessionId);
    const isUnchanged = known && isDeepStrictEqual(known.options, optionsFor(options, request));
    return (isUnchanged && known.rejoin(replays)) || open(client, request, (one) => one.resume(replays));
  }

  const connection = agent({ name: "gaffer" })
    .onRequest("initialize", ({ params }) => {
      capabilities = params.clientCapabilities ?? {};
      return introduction();
    })
    .onRequest("session/new", ({ params, client }) =>
      respond(async () => {
        const sessionId = crypto.randomUUID();
        return { sessionId, ...(await open(client, { ...params, sessionId }, (one) => one.start())) };
      }),
    )
    .onRequest("session/load", ({ params, client }) => respond(() => resume(client, params, true)))
    .onRequest("session/resume", ({ params, client }) => respond(() => resume(client, params, false)))
    .onRequest("session/list", ({ params }) => respond(() => ({ sessions: storedSessions(options, params.cwd) })))
    .onRequest("session/close", ({ params }) => respond(() => close(params.sessionId)))
    .onRequest("session/prompt", ({ params, signal }) =>
      respond(async () => ({ stopReason: await find(params.sessionId).prompt(readPrompt(params.prompt), signal) })),
    )
    .onRequest("session/set_mode", ({ params }) =>
      respond(async () => void (await find(params.sessionId).set("mode", params.modeId))),
    )
    .onRequest("session/set_config_option", ({ params: { sessionId, configId, value } }) =>
      respond(async () => ({ configOptions: (await find(sessionId).set(configId, String(value))).configOptions })),
    )
    .onNotification("session/cancel", ({ params }) => conversations.get(params.sessionId)?.cancel())
    .connect(ndJsonStream(output, input));

  signal.addEventListener("abort", () => connection.close());
  if (signal.aborted) connection.close();
  await connection.closed;
  const results = await Promise.allSettled([...closing, ...[...conversations.keys()].map(close)]);
  for (const result of results) if (result.status === "rejected") throw result.reason;
  if (connection.signal.reason instanceof MessageTooLargeError) throw connection.signal.reason;
}

function introduction(): InitializeResponse {
  return {
    protocolVersion: PROTOCOL_VERSION,
    agentInfo: { name: "gaffer", title: "Gaffer", version: version() },
    authMethods: [],
    agentCapabilities: {
      loadSession: true,
      promptCapabilities: { image: true, embeddedContext: true },
      mcpCapabilities: { http: true, sse: true },
      sessionCapabilities: { list: {}, resume: {}, close: {}, additionalDirectories: {} },
    },
  };
}

/** Editors show an error's message, and the library would send only "Internal error" there. */
async function respond<Response>(handle: () => Response | Promise<Response>): Promise<Response> {
  try {
    return await handle();
  } catch (error) {
    if (error instanceof RequestError) throw error;
    if (error instanceof MissingKey) throw new RequestError(ERROR_CODES.authRequired, error.message);
    const code = error instanceof UsageError ? ERROR_CODES.invalidParams : ERROR_CODES.internal;
    throw new RequestError(code, messageOf(error));
  }
}

function optionsFor(options: SessionOptions, request: ResumeSessionRequest): SessionOptions {
  const { sessionId, cwd, additionalDirectories = [], mcpServers = [] } = request;
  if (sessionId === "") throw new UsageError("The session id is empty.");
  const servers = options.strictMcpConfig || mcpServers.length === 0 ? [] : [serverSettings(mcpServers)];
  return {
    ...options,
    cwd: absolute(cwd),
    additionalDirectories: [...(options.additionalDirectories ?? []), ...additionalDirectories.map(absolute)],
    // Of two servers with one name the later is used, so a flag outranks the editor.
    mcpConfig: [...servers, ...(options.mcpConfig ?? [])],
  };
}

function absolute(folder: string): string {
  if (isAbsolute(folder)) return folder;
  throw new UsageError(`The folder ${JSON.stringify(folder)} must be given by its absolute path.`);
}

function serverSettings(servers: readonly McpServer[]) {
  const mapOf = (pairs: readonly { name: string; value: string }[]) =>
    Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
  const settingOf = (server: McpServer) =>
    "url" in server
      ? { type: server.type, url: server.url, headers: mapOf(server.headers) }
      : { command: server.command, args: server.args, env: mapOf(server.env) };
  return Object.fromEntries(servers.map((server) => [server.name, settingOf(server)]));
}

/** Newest first. With no folder, those of every folder. */
function storedSessions({ env }: SessionOptions, folder: string | null | undefined): SessionInfo[] {
  return (folder ? [absolute(folder)] : listWorkspaces({ env }))
    .flatMap((cwd) => listSessions({ cwd, env }).map((session) => ({ ...session, cwd })))
    .sort((a, b) => b.updatedAt.localeCompare(a.updatedAt))
    .map(({ id, cwd, name, title, updatedAt }) => ({ sessionId: id, cwd, title: name ?? title, updatedAt }));
}
