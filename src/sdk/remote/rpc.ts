// JSON-RPC between two Node processes. To vscode-jsonrpc this adds AbortSignals, and errors that keep their class.
import type { ChildProcess } from "node:child_process";
import { EventEmitter } from "node:events";
import {
  AbstractMessageWriter,
  type CancellationToken,
  CancellationTokenSource,
  createMessageConnection,
  ErrorCodes,
  IPCMessageReader,
  type Message,
  ProgressType,
  ResponseError,
} from "vscode-jsonrpc/node";
import { messageOf, UsageError } from "../../core/errors.ts";
import { ModelError } from "../../core/model/model.ts";
import { Halt } from "../../core/run/ending.ts";

export interface RequestContext {
  /** Fires when the caller cancels, or is gone. */
  signal: AbortSignal;
  /** Sends a value to the caller's `onProgress`, ahead of the result. */
  progress(value: unknown): void;
}

export type Handler = (input: never, context: RequestContext) => unknown;

export interface Rpc {
  /** After the signal fires it still waits, so that the other side can say how far it got. */
  request<Output>(
    method: string,
    input?: unknown,
    options?: { signal?: AbortSignal; onProgress?(value: never): void },
  ): Promise<Output>;
  notify(method: string, input?: unknown): void;
  /** Handles the messages that have arrived. Then every open request fails with `cause`, as do all later ones. */
  end(cause: Error): Promise<void>;
}

/** `process`, or a child process with an IPC channel. */
type Endpoint = Pick<EventEmitter, "on"> & { send?(message: Message, onSent: () => void): unknown };

/** Inputs and results travel inside an object, since JSON-RPC would turn a bare `undefined` into `null`. */
type Params = { value: never; progressToken: number };

const PROGRESS = new ProgressType<unknown>();

export function createRpc(endpoint: Endpoint, handlers: ReadonlyMap<string, Handler>): Rpc {
  let ended: Error | undefined;
  // Read through a relay: the endpoint's own `close` event would close the connection before `end` has given a cause.
  const incoming = new EventEmitter();
  endpoint.on("message", (message) => incoming.emit("message", message));
  // Sending fails only when the other process is gone, which the owner reports through `end`.
  const writer = new Writer((message) => ended || endpoint.send?.(message, () => {}));
  const connection = createMessageConnection(new IPCMessageReader(incoming as ChildProcess), writer);
  const serving = new Set<AbortController>();
  let nextToken = 0;

  async function serve(method: string, params: unknown, cancellation?: CancellationToken) {
    const { value, progressToken } = params as Params;
    const controller = new AbortController();
    const abort = () => controller.abort();
    // A token that was cancelled while the request was queued fires no event. Abort once the handler listens.
    if (cancellation?.isCancellationRequested) queueMicrotask(abort);
    else cancellation?.onCancellationRequested(abort);
    serving.add(controller);
    const progress = (update: unknown) => void (ended || connection.sendProgress(PROGRESS, progressToken, update));
    try {
      const handler = handlers.get(method);
      if (!handler) throw new Error(`The other process does not know ${method}. Was Gaffer updated while it ran?`);
      return { value: await handler(value, { signal: controller.signal, progress }) };
    } catch (error) {
      return encodeError(error);
    } finally {
      serving.delete(controller);
    }
  }
  connection.onRequest(serve);
  connection.onNotification((method, params) => void serve(method, params));
  connection.listen();

  return {
    async request(method, value, { signal, onProgress } = {}) {
      if (ended) throw ended;
      signal?.throwIfAborted();
      const source = new CancellationTokenSource();
      const cancel = () => ended || source.cancel();
      signal?.addEventListener("abort", cancel);
      const progressToken = nextToken++;
      const listener = connection.onProgress(PROGRESS, progressToken, (update) => onProgress?.(update as never));
      try {
        return (await connection.sendRequest<Params>(method, { value, progressToken }, source.token)).value;
      } catch (error) {
        const { code, message, data } = error as ReturnType<typeof encodeError>;
        throw code === ErrorCodes.PendingResponseRejected ? ended : decodeError(message, data);
      } finally {
        listener.dispose();
        signal?.removeEventListener("abort", cancel);
      }
    },
    notify: (method, value) => void (ended || connection.sendNotification(method, { value })),
    async end(cause) {
      if (ended) return;
      ended = cause;
      // The connection queues messages, and `dispose` drops the queue. A marker at its end shows when it is empty.
      await new Promise((resolve) => {
        connection.onNotification("drained", resolve);
        incoming.emit("message", { jsonrpc: "2.0", method: "drained" });
      });
      connection.dispose();
      for (const controller of serving) controller.abort();
    },
  };
}

/** Unlike the library's IPC writer, it throws to the sender if a message is not JSON. */
class Writer extends AbstractMessageWriter {
  readonly send: (message: Message) => void;

  constructor(send: (message: Message) => void) {
    super();
    this.send = send;
  }

  write(message: Message) {
    this.send(message);
    return Promise.resolve();
  }

  end() {}
}

/** The class of an error decides on retries, the terminal reason and the exit code, so it has to cross the pipe. */
function encodeError(error: unknown) {
  const { name, kind, details, reason } = Object(error);
  const data = error instanceof Halt ? { name, reason } : { name, kind, details };
  return new ResponseError(ErrorCodes.InternalError, messageOf(error), data);
}

function decodeError(message: string, data: unknown): Error {
  const { name, kind, details, reason } = Object(data);
  if (name === "ModelError") return new ModelError(kind, message, details);
  if (name === "Halt") return new Halt(reason, message);
  return name === "UsageError" ? new UsageError(message) : new Error(message);
}
