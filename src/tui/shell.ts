// `!command`: the user's own command, shown like a call, and passed on to the model.
import { StringDecoder } from "node:string_decoder";
import { clip } from "../core/util/text.ts";
import type { Session, Workspace } from "../sdk/index.ts";
import type { Feed } from "./feed.ts";

const MAX_BYTES = 256 * 1024;
const MAX_CONTEXT_CHARS = 20_000;

export async function runShellCommand(
  workspace: Workspace,
  session: Session,
  feed: Feed,
  command: string,
  signal: AbortSignal,
) {
  const display = { output: "all" } as const;
  const call = {
    id: "!",
    name: "Shell",
    input: { command },
    effect: "execute" as const,
    paths: [],
    title: command,
    display,
  };
  const decoder = new StringDecoder();
  feed.onEvent({ ...call, type: "tool_start" });
  const onOutput = (chunk: Buffer) => feed.onEvent({ type: "tool_progress", id: call.id, text: decoder.write(chunk) });
  const job = { command: `exec 2>&1; ${command}`, shell: "bash", signal, onOutput, maxBytes: MAX_BYTES };
  const { code, stdout, stderr, stopped, durationMs } = await workspace.exec(job);
  const ending = stopped ? "Interrupted." : code === 0 ? "" : `Exit code ${code}`;
  const text = [(stdout + stderr).trimEnd(), ending].filter(Boolean).join("\n");
  const content = [{ type: "text" as const, text }];
  feed.onEvent({ type: "tool_end", result: { ...call, stage: "run", content, isError: ending !== "", durationMs } });
  session.addContext("shell", clip(`The user ran this command:\n$ ${command}\n${text}`, MAX_CONTEXT_CHARS));
}
