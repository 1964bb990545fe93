// The program that holds one session for another process. See remote.ts.
import type { Content } from "../../core/model/message.ts";
import type { Answer } from "../../core/run/question.ts";
import type { Session } from "../../core/session.ts";
import { createSession } from "../create-session.ts";
import type { SessionOptions } from "../options.ts";
import { deserializeOptions } from "./deserialize-options.ts";
import { createRpc, type Handler } from "./rpc.ts";

type Input = string | Content[];

let session: Session | undefined;
let isChild = false;
const handlers: Record<string, Handler> = {
  async open(sharedWithChildren: unknown) {
    const options = deserializeOptions(sharedWithChildren, peer) as SessionOptions;
    isChild = options.child !== undefined;
    session = await createSession({ ...options, onEvent: (event) => peer.tell("event", event) });
    return { id: session.id, cwd: session.cwd };
  },
  async prompt(input?: Input) {
    // `onEvent` has sent each of them already.
    for await (const _ of session?.prompt(input) ?? []);
  },
  send: ({ input, source }: { input: Input; source?: string }) => session?.send(input, source),
  answer: ({ id, answer }: { id: string; answer: Answer }) => session?.answer(id, answer),
  abort: () => session?.abort(),
  close: () => session?.close(),
};
// A write fails only when the other process is gone, and then `leave` is on its way.
const peer = createRpc((message) => process.send?.(message, () => {}), new Map(Object.entries(handlers)));

function leave(code: number) {
  peer.end(new Error("The process that started this session has ended it."));
  Promise.resolve(session?.close()).finally(() => process.exit(code));
}

process.on("message", peer.receive);
// An orphaned worker leaves its commands to its watchdog at once. If it tried to close, its parent's watchdog
// might kill it halfway, and only then would its own begin.
process.on("disconnect", () => (isChild ? process.exit(1) : leave(0)));
process.on("SIGTERM", () => leave(143));
