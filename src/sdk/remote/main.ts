// The program that holds one session for another process. Its other end is session.ts.
import type { Content } from "../../core/model/message.ts";
import type { Answer } from "../../core/run/question.ts";
import type { Session } from "../../core/session.ts";
import { createSession } from "../create-session.ts";
import type { SessionOptions } from "../options.ts";
import { createRpc, type Handler } from "./rpc.ts";
import { deserializeOptions } from "./serialize-options.ts";

type Input = string | Content[];

let session: Session | undefined;
let isChild = false;
const handlers: Record<string, Handler> = {
  async open(serialized: unknown) {
    const options = deserializeOptions(serialized, rpc) as SessionOptions;
    isChild = options.child !== undefined;
    session = await createSession({ ...options, onEvent: (event) => rpc.notify("event", event) });
    return { id: session.id, cwd: session.cwd };
  },
  async prompt(input?: Input) {
    // `onEvent` sends the events.
    for await (const _ of session?.prompt(input) ?? []);
  },
  send: ({ input, source }: { input: Input; source?: string }) => session?.send(input, source),
  answer: ({ id, answer }: { id: string; answer: Answer }) => session?.answer(id, answer),
  abort: () => session?.abort(),
  close: () => session?.close(),
};
const rpc = createRpc(process, new Map(Object.entries(handlers)));

function shutDown(code: number) {
  void rpc.end(new Error("The process that started this session has ended it."));
  Promise.resolve(session?.close()).finally(() => process.exit(code));
}

// A child whose parent has died exits at once, so that its watchdog stops its commands. If it closed the session
// first, the parent's watchdog might kill it halfway, and the commands would be stopped that much later.
process.on("disconnect", () => (isChild ? process.exit(1) : shutDown(0)));
process.on("SIGTERM", () => shutDown(143));
