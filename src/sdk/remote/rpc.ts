// Calls in both directions over the channel between two Node processes.

import { messageOf, UsageError } from "../../core/errors.ts";
import { ModelError, type ModelErrorDetails, type ModelErrorKind } from "../../core/model/model.ts";
import { Halt, type TerminalReason } from "../../core/run/ending.ts";

export interface CallContext {
  /** Fires when the caller gives up, or is gone. */
  signal: AbortSignal;
  /** Sends a part of the answer ahead of the rest. */
  part(value: unknown): void;
}

export type Handler = (input: never, context: CallContext) => unknown;

export interface Rpc {
  /** After the signal fires it still waits, so that the other side can say how far it got. */
  call<Output>(
    method: string,
    input?: unknown,
    options?: { signal?: AbortSignal; onPart?(part: never): void },
  ): Promise<Output>;
  /** A call that gets no answer. */
  tell(method: string, input?: unknown): void;
  receive(message: unknown): void;
  /** Fails every open call, and all later ones. */
  end(cause: Error): void;
}

type Failure = { name: string; message: string; kind: ModelErrorKind; details: ModelErrorDetails };
type Message =
  | { type: "call"; id?: number; method: string; value: unknown }
  | { type: "cancel"; id: number }
  | { type: "part" | "answer"; id: number; value: unknown }
  | { type: "failure"; id: number; value: Failure & { reason: TerminalReason } };

interface OpenCall {
  resolve(value: never): void;
  reject(error: Error): void;
  onPart?(part: never): void;
}

export function createRpc(send: (message: object) => void, handlers: ReadonlyMap<string, Handler>): Rpc {
  const made = new Map<number, OpenCall>();
  const served = new Map<number | undefined, AbortController>();
  let serial = 0;
  let ended: Error | undefined;
  const post = (message: object) => ended || send(message);

  async function serve({ id, method, value }: Extract<Message, { type: "call" }>) {
    const controller = new AbortController();
    served.set(id, controller);
    try {
      const handler = handlers.get(method);
      if (!handler) throw new Error(`The other process does not know ${method}. Was Gaffer updated while it ran?`);
      const part = (value: unknown) => void post({ type: "part", id, value });
      const answer = await handler(value as never, { signal: controller.signal, part });
      if (id !== undefined) post({ type: "answer", id, value: answer });
    } catch (error) {
      const { name, kind, details, reason } = Object(error);
      const failure = { name, message: messageOf(error), ...(error instanceof Halt ? { reason } : { kind, details }) };
      if (id !== undefined) post({ type: "failure", id, value: failure });
    } finally {
      served.delete(id);
    }
  }

  return {
    call(method, value, { signal, onPart } = {}) {
      const id = serial++;
      const cancel = () => post({ type: "cancel", id });
      signal?.addEventListener("abort", cancel);
      return new Promise<never>((resolve, reject) => {
        if (ended) throw ended;
        signal?.throwIfAborted();
        made.set(id, { resolve, reject, onPart });
        post({ type: "call", id, method, value });
      }).finally(() => {
        made.delete(id);
        signal?.removeEventListener("abort", cancel);
      });
    },
    tell: (method, value) => void post({ type: "call", method, value }),
    receive(received) {
      const message = received as Message;
      if (message.type === "call") void serve(message);
      else if (message.type === "cancel") served.get(message.id)?.abort();
      else if (message.type === "failure") made.get(message.id)?.reject(errorOf(message.value));
      else if (message.type === "part") made.get(message.id)?.onPart?.(message.value as never);
      else made.get(message.id)?.resolve(message.value as never);
    },
    end(cause) {
      ended ??= cause;
      for (const call of made.values()) call.reject(ended);
      for (const controller of served.values()) controller.abort();
    },
  };
}

/** The class of an error decides on retries, the terminal reason and the exit code. */
function errorOf({ name, message, kind, details, reason }: Failure & { reason: TerminalReason }): Error {
  if (name === "ModelError") return new ModelError(kind, message, details);
  if (name === "Halt") return new Halt(reason, message);
  return name === "UsageError" ? new UsageError(message) : new Error(message);
}
