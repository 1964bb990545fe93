// Gaffer as the agent behind the Claude Agent SDK: JSON lines on stdin and stdout, with requests in both directions.
import * as z from "zod";
import { messageOf, UsageError } from "../../core/errors.ts";
import { unlessAborted } from "../../core/util/abort.ts";
import { jsonIn } from "../../core/util/json.ts";
import type { SessionOptions } from "../../sdk/index.ts";
import { EXIT } from "../exit-code.ts";
import { promptSchema, readContent, stdinLines } from "../headless/input.ts";
import { printJson } from "../output.ts";
import { watchSignals } from "../signals.ts";
import { type Conversation, type Launch, openConversation } from "./conversation.ts";
import { initializeSchema } from "./options.ts";
import { createProgram, parsed, responseSchema } from "./program.ts";
import { answer, isSlow } from "./requests.ts";
import { failureResult } from "./result.ts";
import type { UserMessage } from "./runs.ts";

/** A line can hold a PDF, or the result of an in-process server. */
const MAX_LINE_LENGTH = 32 * 2 ** 20;

const userSchema = promptSchema().extend({
  uuid: z.string().optional(),
  priority: z.enum(["now", "next", "later"]).optional(),
  shouldQuery: z.boolean().optional(),
  /** Set by the option verbatimPrompts. */
  client_composed: z.boolean().optional(),
});

const requestSchema = z.object({
  type: z.literal("control_request"),
  request_id: z.string(),
  request: z.looseObject({ subtype: z.string() }),
});

const lineSchema = z.discriminatedUnion("type", [
  userSchema,
  requestSchema,
  z.object({ type: z.literal("control_response"), response: responseSchema }),
  // Every request gets its response, also one that the program no longer waits for.
  z.object({ type: z.enum(["keep_alive", "control_cancel_request"]) }),
]);

/** Serves the program until its input has ended and been answered. The exit code is the last run's. */
export async function serveAgentSdk(prompt: string, options: SessionOptions, flags: Launch["flags"]): Promise<number> {
  const interruption = watchSignals();
  const program = createProgram();
  const failure = new AbortController();
  const onFailure = (error: unknown) => failure.abort(error);
  let opening: Promise<Conversation> | undefined;
  /** Prompts and requests take effect in the order in which they came. Responses never wait. */
  let inOrder: Promise<unknown> = Promise.resolve();
  const slowRequests = new Set<Promise<unknown>>();
  const enqueue = (step: () => Promise<unknown>) => void (inOrder = inOrder.then(step).catch(onFailure));

  async function start(init: unknown): Promise<Conversation> {
    const launch = { options, flags, program, onFailure };
    const conversation = await openConversation(launch, parsed(initializeSchema, init, "The request initialize"));
    if (prompt !== "") conversation.say(readContent(prompt));
    return conversation;
  }
  /** A client that needs nothing of `initialize` may leave it out. */
  const open = (init: unknown = {}) => (opening ??= start(init));

  async function serve({ request_id, request }: z.infer<typeof requestSchema>) {
    const reply = (response: object) => printJson({ type: "control_response", response: { request_id, ...response } });
    const opened = open(request.subtype === "initialize" ? request : {});
    const replied = opened
      .then((conversation) => answer(conversation, request))
      .then(
        (response) => reply({ subtype: "success", response }),
        (error) => reply({ subtype: "error", error: messageOf(error) }),
      )
      .finally(() => slowRequests.delete(replied));
    if (isSlow(request.subtype)) slowRequests.add(replied);
    else await replied;
    await opened;
  }

  async function readAll() {
    let number = 0;
    for await (const text of stdinLines(MAX_LINE_LENGTH)) {
      number++;
      if (text.trim() === "") continue;
      const json = jsonIn(text.trim());
      if (json === undefined) throw new UsageError(`Line ${number} of stdin is not JSON.`);
      const line = parsed(lineSchema, json, `Line ${number} of stdin`);
      if (line.type === "control_response") program.receive(line.response);
      if (line.type === "control_request") enqueue(() => serve(line));
      if (line.type === "user") enqueue(async () => (await open()).say(messageOfLine(line)));
    }
    program.inputEnded();
    await inOrder;
    await Promise.all(slowRequests);
    await (await open()).runs.idle();
  }

  /** A run that is under way still prints its result. */
  async function close(): Promise<Conversation | undefined> {
    const conversation = await opening?.catch(() => undefined);
    conversation?.runs.stop();
    await conversation?.session.close();
    return conversation;
  }

  try {
    await unlessAborted(readAll(), AbortSignal.any([interruption.signal, failure.signal]));
  } catch (error) {
    program.inputEnded();
    if (!interruption.signal.aborted) {
      printJson(failureResult(messageOf(error), (await close())?.session.id));
      throw error;
    }
  }
  const conversation = await close();
  return interruption.exitCode ?? conversation?.output.exitCode() ?? EXIT.ok;
}

function messageOfLine(line: z.infer<typeof userSchema>): UserMessage {
  const { message, client_composed: verbatim, uuid, priority, shouldQuery } = line;
  return { ...readContent(message.content), verbatim, uuid, priority, shouldQuery };
}
