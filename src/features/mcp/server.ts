// A configured server, over as many connections as it takes.
import { type Client, ProtocolError, type RequestOptions } from "@modelcontextprotocol/client";
import type { McpServerSource } from "../../config/types.ts";
import { messageOf } from "../../core/errors.ts";
import { clampDelay, unlessAborted } from "../../core/util/abort.ts";
import { createLink, isTimeout, type Link, type Surroundings } from "./link.ts";
import { type Offer, readOffer } from "./offer.ts";
import type { McpServerStatus } from "./status.ts";

const START_TIMEOUT_MS = 30_000;
const CALL_TIMEOUT_MS = 300_000;

export interface Server {
  readonly source: McpServerSource;
  offer(): Offer;
  status(): McpServerStatus;
  /** Ends the connection, if there is one, and makes a new one. A failure shows in the status. */
  restart(): Promise<void>;
  /** Makes a request, after connecting again if need be. One that may have arrived is never repeated. */
  request<Result>(signal: AbortSignal, send: Send<Result>): Promise<Result>;
  /** For its text that is cut before the model gets it. */
  redact<Value>(value: Value): Value;
  close(): Promise<void>;
}

type Send<Result> = (client: Client, options: RequestOptions) => Promise<Result>;

export function createServer(source: McpServerSource, surroundings: Surroundings, onChange: () => void): Server {
  const { name, scope, server: setting } = source;
  const startTimeout = positive(surroundings.env.MCP_TIMEOUT) ?? START_TIMEOUT_MS;
  const timeout = positive(setting.timeout) ?? positive(surroundings.env.MCP_TOOL_TIMEOUT) ?? CALL_TIMEOUT_MS;
  const redact: Server["redact"] = (value) => surroundings.processes.redactor.redact(value);
  const lifetime = new AbortController();
  let offer: Offer = { tools: [], prompts: [], hasResources: false };
  let health: Pick<McpServerStatus, "status" | "error"> = { status: "pending" };
  let live: Link | undefined;
  let connecting: Promise<Link> | undefined;
  let refreshing: Promise<void> = Promise.resolve();

  function report(next: typeof health): void {
    health = next;
    if (!lifetime.signal.aborted) onChange();
  }

  async function drop(link: Link | undefined, error?: string): Promise<void> {
    if (!link || link !== live) return;
    live = undefined;
    report(error ? { status: "failed", error } : { status: "pending" });
    await link.close();
  }

  function refresh(link: Link): void {
    refreshing = refreshing.then(async () => {
      // If the new lists cannot be had, the old ones are the best there is.
      const fresh = await readOffer(link.client, { timeout: startTimeout }).catch(() => undefined);
      if (!fresh || link !== live) return;
      offer = redact(fresh);
      report(health);
    });
  }

  async function open(): Promise<Link> {
    const deadline = AbortSignal.timeout(startTimeout);
    const signal = AbortSignal.any([lifetime.signal, deadline]);
    let link: Link | undefined;
    try {
      const opened = createLink(setting, surroundings);
      link = opened;
      for (const list of ["tools", "prompts"] as const) {
        opened.client.setNotificationHandler(`notifications/${list}/list_changed`, () => refresh(opened));
      }
      opened.client.onclose = () => void drop(opened, opened.explain("The connection closed."));
      await opened.open(signal, startTimeout);
      offer = redact(await readOffer(opened.client, { signal, timeout: startTimeout }));
      live = opened;
      report({ status: "connected" });
      return opened;
    } catch (cause) {
      const late = `It was not ready within ${startTimeout} ms. MCP_TIMEOUT sets that limit.`;
      const error = deadline.aborted || isTimeout(cause) ? late : (link?.explain ?? messageOf)(cause);
      await link?.close();
      report({ status: "failed", error });
      throw new Error(`The MCP server ${name} is not available. ${error}`);
    }
  }

  const connected = async () => live ?? (connecting ??= open().finally(() => (connecting = undefined)));

  async function request<Result>(signal: AbortSignal, send: Send<Result>, mayRetry = true): Promise<Result> {
    const link = await unlessAborted(connected(), signal);
    try {
      const result = await send(link.client, { signal, timeout, resetTimeoutOnProgress: true });
      // A call that changes the server's tools should have that effect by the next request.
      await unlessAborted(refreshing, signal);
      return result;
    } catch (error) {
      if (signal.aborted || error instanceof ProtocolError) throw error;
      if (isTimeout(error)) {
        throw new Error(`The MCP server ${name} was silent for ${timeout} ms. The call may still take effect.`);
      }
      if (mayRetry && link.expired(error)) return drop(link).then(() => request(signal, send, false));
      const why = link.explain(error);
      if (!link.survives(error)) await drop(link, why);
      throw new Error(`The MCP server ${name} failed, and the call's outcome is unknown. ${why}`);
    }
  }

  return {
    source,
    offer: () => offer,
    status: () => ({ name, scope, ...health, tools: offer.tools.length }),
    async restart() {
      await drop(live);
      await connected().catch(() => {});
    },
    request,
    redact,
    async close() {
      lifetime.abort();
      await connecting?.catch(() => {});
      await drop(live);
    },
  };
}

function positive(value: string | number | undefined): number | undefined {
  return Number(value) >= 1 ? clampDelay(Math.floor(Number(value))) : undefined;
}
