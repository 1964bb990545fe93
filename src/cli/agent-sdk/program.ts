// The program at the other end of stdin and stdout, and the requests that Gaffer makes of it.
import * as z from "zod";
import { UsageError } from "../../core/errors.ts";
import { printJson } from "../output.ts";

export type Program = ReturnType<typeof createProgram>;

export const responseSchema = z.object({
  subtype: z.string(),
  request_id: z.string(),
  response: z.unknown().optional(),
  error: z.string().optional(),
});

const GONE = "The program has closed its end, so it cannot answer.";
const KEEP_ALIVE_MS = 500;

export function createProgram() {
  const waiting = new Map<string, (response: Omit<z.infer<typeof responseSchema>, "request_id">) => void>();
  let canAnswer = true;

  /** Rejects if the program answers with an error or can no longer answer, and when the signal fires. */
  function request(request: { subtype: string } & Record<string, unknown>, signal?: AbortSignal): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (!canAnswer) throw new Error(GONE);
      signal?.throwIfAborted();
      const id = crypto.randomUUID();
      const cancel = () => {
        waiting.delete(id);
        printJson({ type: "control_cancel_request", request_id: id });
        reject(signal?.reason);
      };
      signal?.addEventListener("abort", cancel, { once: true });
      waiting.set(id, ({ subtype, response, error }) => {
        waiting.delete(id);
        signal?.removeEventListener("abort", cancel);
        if (subtype === "success") resolve(response);
        else reject(new Error(error ?? "The program gave no reason."));
      });
      printJson({ type: "control_request", request_id: id, request });
    });
  }

  return {
    request,
    /** An answer that comes after its request was cancelled is dropped. */
    receive: (response: z.infer<typeof responseSchema>) => waiting.get(response.request_id)?.(response),
    /**
     * Call when stdin has ended. The program may still be reading, or it may be dead, and only a write can tell: one to a
     * dead program ends Gaffer, and with it all that it started.
     */
    inputEnded() {
      canAnswer = false;
      for (const settle of waiting.values()) settle({ subtype: "error", error: GONE });
      setInterval(() => printJson({ type: "keep_alive" }), KEEP_ALIVE_MS).unref();
    },
  };
}

/** Checks what the program sent. `what` names it in the error. */
export function parsed<Schema extends z.ZodType>(schema: Schema, value: unknown, what: string): z.infer<Schema> {
  const { data, error } = schema.safeParse(value);
  if (error) throw new UsageError(`${what} is not valid: ${z.prettifyError(error)}`);
  return data;
}
