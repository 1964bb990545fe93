// One configured server. It reconnects when its connection is lost.
import { type Client, ProtocolError, type RequestOptions } from "@modelcontextprotocol/client";
import type { McpServerSource } from "../../config/types.ts";
import { messageOf } from "../../core/errors.ts";
import { clampDelay, unlessAborted } from "../../core/util/abort.ts";
import { type Catalog, readCatalog } from "./catalog.ts";
import { type Connection, createConnection, isTimeout, type McpDependencies } from "./connection.ts";
import type { McpServerStatus } from "./status.ts";

const START_TIMEOUT_MS = 30_000;
const CALL_TIMEOUT_MS = 300_000;

export type Server = ReturnType<typeof createServer>;

type Send<Result> = (client: Client, options: RequestOptions) => Promise<Result>;

export function createServer(source: McpServerSource, dependencies: McpDependencies, onChange: () => void) {
  const { name, scope, server: setting } = source;
  const startTimeout = positive(dependencies.env.MCP_TIMEOUT) ?? START_TIMEOUT_MS;
  const timeout = positive(setting.timeout) ?? positive(dependencies.env.MCP_TOOL_TIMEOUT) ?? CALL_TIMEOUT_MS;
  const { redact } = dependencies.processes.redactor;
  const lifetime = new AbortController();
  let catalog: Catalog = { tools: [], prompts: [], hasResources: false };
  let health: Pick<McpServerStatus, "status" | "error"> = { status: "pending" };
  let live: Connection | undefined;
  let connecting: Promise<Connection> | undefined;
  let refreshing: Promise<void> = Promise.resolve();

  function setHealth(next: typeof health): void {
    health = next;
    if (!lifetime.signal.aborted) onChange();
  }

  async function drop(connection: Connection | undefined, error?: string): Promise<void> {
    if (!connection || connection !== live) return;
    live = undefined;
    setHealth(error ? { status: "failed", error } : { status: "pending" });
    await connection.close();
  }

  function refresh(connection: Connection): void {
    refreshing = refreshing.then(async () => {
      // If the new lists cannot be read, the old ones stay.
      const fresh = await readCatalog(connection.client, { timeout: startTimeout }).catch(() => undefined);
      if (!fresh || connection !== live) return;
      catalog = redact(fresh);
      setHealth(health);
    });
  }

  async function open(): Promise<Connection> {
    const deadline = AbortSignal.timeout(startTimeout);
    const signal = AbortSignal.any([lifetime.signal, deadline]);
    let connection: Connection | undefined;
    try {
      const opened = createConnection(setting, dependencies);
      connection = opened;
      for (const list of ["tools", "prompts"] as const) {
        opened.client.setNotificationHandler(`notifications/${list}/list_changed`, () => refresh(opened));
      }
      opened.client.onclose = () => void drop(opened, opened.explain("The connection closed."));
      await opened.open(signal, startTimeout);
      catalog = redact(await readCatalog(opened.client, { signal, timeout: startTimeout }));
      live = opened;
      setHealth({ status: "connected" });
      void opened.listenForChanges(() => refresh(opened));
      return opened;
    } catch (cause) {
      const late = `It was not ready within ${startTimeout} ms. MCP_TIMEOUT sets that limit.`;
      const error = deadline.aborted || isTimeout(cause) ? late : (connection?.explain ?? messageOf)(cause);
      await connection?.close();
      setHealth({ status: "failed", error });
      throw new Error(`The MCP server ${name} is not available. ${error}`);
    }
  }

  async function connected(): Promise<Connection> {
    if (live) return live;
    connecting ??= open().finally(() => (connecting = undefined));
    return connecting;
  }

  async function request<Result>(signal: AbortSignal, send: Send<Result>, mayRetry = true): Promise<Result> {
    const connection = await unlessAborted(connected(), signal);
    try {
      const result = await send(connection.client, { signal, timeout, resetTimeoutOnProgress: true });
      // A call that changes the server's tools should have that effect by the next request.
      await unlessAborted(refreshing, signal);
      return result;
    } catch (error) {
      if (signal.aborted || error instanceof ProtocolError) throw error;
      if (isTimeout(error)) {
        throw new Error(`The MCP server ${name} was silent for ${timeout} ms. The call may still take effect.`);
      }
      if (mayRetry && connection.isSessionExpired(error))
        return drop(connection).then(() => request(signal, send, false));
      const why = connection.explain(error);
      if (!connection.isStillUsable(error)) await drop(connection, why);
      throw new Error(`The MCP server ${name} failed, and the call's outcome is unknown. ${why}`);
    }
  }

  return {
    source,
    catalog: () => catalog,
    status: (): McpServerStatus => ({ name, scope, ...health, tools: catalog.tools.length }),
    /** Ends the connection, if there is one, and makes a new one. A failure shows in the status. */
    async restart() {
      await drop(live);
      await connected().catch(() => {});
    },
    /** Makes a request, after connecting again if need be. One that may have reached the server is never repeated. */
    request,
    /** Call this before shortening the server's text, since half a secret is not recognised. */
    redact,
    async close() {
      lifetime.abort();
      await connecting?.catch(() => {});
      await drop(live);
    },
  };
}

/** The name that rules, hooks and commands use, spelt as Claude Code spells it. */
export function qualifiedName(server: string, name: string): string {
  return `mcp__${server}__${name}`.replace(/[^\w-]/g, "_");
}

function positive(value: string | number | undefined): number | undefined {
  return Number(value) >= 1 ? clampDelay(Math.floor(Number(value))) : undefined;
}
