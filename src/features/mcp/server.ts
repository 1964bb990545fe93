// One configured server. It reconnects when its connection is lost.
import {
  type Client,
  ProtocolError,
  type RequestOptions,
  UrlElicitationRequiredError,
} from "@modelcontextprotocol/client";
import type { McpServerSource } from "../../config/types.ts";
import { messageOf } from "../../core/errors.ts";
import { clampDelay, unlessAborted } from "../../core/util/abort.ts";
import { type Catalog, readCatalog } from "./catalog.ts";
import { type Connection, createConnection, isTimeout, type McpDependencies } from "./connection.ts";
import type { Elicit } from "./elicitation.ts";
import { RenewalError } from "./oauth/tokens.ts";
import { silenceLimit } from "./silence.ts";
import type { McpServerStatus } from "./status.ts";
import { mcpTimeouts } from "./timeouts.ts";

export type Server = ReturnType<typeof createServer>;

type Send<Result> = (client: Client, options: RequestOptions) => Promise<Result>;

interface Listeners {
  /** Its status or its catalog has changed. */
  onChange(): void;
  elicit: Elicit;
}

export function createServer(source: McpServerSource, dependencies: McpDependencies, { onChange, elicit }: Listeners) {
  const { name, scope, server: setting } = source;
  const { startMs: startTimeout, callMs: timeout } = mcpTimeouts(dependencies.env, setting.timeout);
  const { redact } = dependencies.processes.redactor;
  const silence = silenceLimit(timeout);
  const lifetime = new AbortController();
  let catalog: Catalog = { tools: [], prompts: [], hasResources: false };
  let health: Pick<McpServerStatus, "status" | "error"> = { status: "pending" };
  let live: Connection | undefined;
  /** The last connection that was refused for want of a sign-in. */
  let refused: Connection | undefined;
  let connecting: Promise<Connection> | undefined;
  let refreshing: Promise<void> = Promise.resolve();

  function setHealth(next: typeof health): void {
    health = next;
    if (!lifetime.signal.aborted) onChange();
  }

  /** Sets the status, and returns what to do about it. */
  function askForSignIn(connection: Connection): string {
    const orKey = "url" in setting && setting.headers ? ', unless a key in its "headers" is wrong' : "";
    const error = `It needs a sign-in${orKey}. Run \`gaffer mcp login ${name}\`, or \`/mcp login ${name}\` in a session.`;
    refused = connection;
    setHealth({ status: "needs-auth", error });
    return error;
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
      opened.client.setRequestHandler("elicitation/create", ({ params }, { mcpReq }) => {
        const retriesAtOnce = opened.client.getProtocolEra() === "modern";
        return silence.whileAsking(elicit({ server: name, params, retriesAtOnce, signal: mcpReq.signal }));
      });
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
      if (connection && (await connection.needsSignIn(cause))) askForSignIn(connection);
      else setHealth({ status: "failed", error });
      throw new Error(`The MCP server ${name} is not available. ${health.error}`);
    }
  }

  async function connected(): Promise<Connection> {
    if (live) return live;
    connecting ??= open().finally(() => (connecting = undefined));
    return connecting;
  }

  /** Whether the user has been to every page that the server wants visited before it takes a call. */
  async function visitPages({ elicitations }: UrlElicitationRequiredError, signal: AbortSignal): Promise<boolean> {
    for (const params of elicitations) {
      const { action } = await elicit({ server: name, params, retriesAtOnce: true, signal });
      if (action !== "accept") return false;
    }
    return true;
  }

  async function request<Result>(signal: AbortSignal, send: Send<Result>, mayRetry = true): Promise<Result> {
    const connection = await unlessAborted(connected(), signal);
    const clock = silence.start();
    try {
      // The library's own clock would run on while the user answers a question.
      const limits = { signal: AbortSignal.any([signal, clock.signal]), timeout: clampDelay(Infinity) };
      const result = await send(connection.client, { ...limits, onprogress: clock.restart });
      if (health.status === "needs-auth") setHealth({ status: "connected" });
      // A call that changes the server's tools should have that effect by the next request.
      await unlessAborted(refreshing, signal);
      return result;
    } catch (error) {
      clock.stop();
      if (signal.aborted) throw error;
      if (clock.signal.aborted) {
        throw new Error(`The MCP server ${name} was silent for ${timeout} ms. The call may still take effect.`);
      }
      if (mayRetry && error instanceof UrlElicitationRequiredError && (await visitPages(error, signal))) {
        return request(signal, send, false);
      }
      if (error instanceof ProtocolError) throw error;
      if (await connection.needsSignIn(error)) {
        throw new Error(
          `The MCP server ${name} refused the call. ${askForSignIn(connection)} Only the user can sign in.`,
        );
      }
      if (error instanceof RenewalError) {
        throw new Error(`The MCP server ${name} refused the call. ${connection.explain(error)}`);
      }
      if (mayRetry && connection.isSessionExpired(error))
        return drop(connection).then(() => request(signal, send, false));
      const why = connection.explain(error);
      if (!connection.isStillUsable(error)) await drop(connection, why);
      throw new Error(`The MCP server ${name} failed, and the call's outcome is unknown. ${why}`);
    } finally {
      clock.stop();
    }
  }

  /** Ends the connection, if there is one, and makes a new one. A failure shows in the status. */
  async function restart(): Promise<void> {
    await drop(live);
    await connected().catch(() => {});
  }

  return {
    source,
    catalog: () => catalog,
    status: (): McpServerStatus => ({ name, scope, ...health, tools: catalog.tools.length }),
    restart,
    async restartIfSignedIn() {
      if (health.status === "needs-auth" && refused?.hasNewToken()) await restart();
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
