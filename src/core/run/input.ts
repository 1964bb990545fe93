// How input gets from the inbox into the log.
import { parseCommand } from "../command.ts";
import type { Command, Extension, Host, Prompt } from "../extension.ts";
import { type Content, harnessBlock, mediaOf, textOf, toContent } from "../model/message.ts";
import { estimateTokens } from "../model/tokens.ts";
import type { InboxItem } from "./inbox.ts";
import type { Kernel } from "./types.ts";

export function commandsOf(extensions: readonly Extension[]): Command[] {
  const all = extensions.flatMap((extension) => extension.commands?.() ?? []);
  const isReplaced = ({ name }: Command) =>
    all.some((other) => !other.replaceable && (other.name === name || other.aliases?.includes(name)));
  return all.filter((command) => !command.replaceable || !isReplaced(command));
}

/** An unknown `/name` is ordinary text: it may well be a path. */
export function readPrompt(extensions: readonly Extension[], text: string): Prompt {
  const parsed = parseCommand(text, commandsOf(extensions));
  return parsed?.command ? { text, command: parsed.command, args: parsed.args } : { text };
}

export interface Input {
  content: string | Content[];
  /** It is never taken for a command. */
  verbatim?: boolean;
}

/** Passes the user's input through `onPrompt`, then queues it for the model or runs its command. */
export async function accept({ extensions, inbox }: Kernel, input: Input) {
  let content = toContent(input.content);
  const text = textOf(content);
  const prompt: Prompt = input.verbatim ? { text } : readPrompt(extensions, text);
  for (const extension of extensions) {
    const refusal = await extension.onPrompt?.(prompt);
    if (refusal !== undefined) return { refusal };
  }
  for (const extension of extensions) {
    if (extension.reviseInput) content = await extension.reviseInput(content);
  }
  if (!prompt.command) {
    inbox.push({ source: "user", content });
    return {};
  }
  const media = mediaOf(content);
  if (media.length > 0) inbox.push({ source: "user", content: media, passive: true });
  return { output: await prompt.command.run(prompt.args ?? "") };
}

/** Moves all that is waiting into the log. Returns whether the model now has something to answer. */
export async function deliver(kernel: Kernel): Promise<boolean> {
  const { inbox, host } = kernel;
  let waking = false;
  for (let item = inbox.next(); item; item = inbox.next()) {
    if (item.typed) {
      const { refusal, output } = await accept(kernel, item);
      const text = refusal ?? output;
      if (text) host.emit({ type: "notice", level: refusal ? "warning" : "info", text });
      continue;
    }
    record(host, item);
    waking ||= !item.passive;
  }
  return waking;
}

/** Moves passive items into the log, as many as fit in `tokens`. */
export function deliverContext({ inbox, host }: Kernel, tokens: number): void {
  let left = tokens;
  const size = (item: InboxItem) => estimateTokens(JSON.stringify(labelled(item)));
  const fits = (item: InboxItem) => item.passive === true && !item.typed && size(item) <= left;
  for (let item = inbox.next(fits); item; item = inbox.next(fits)) {
    left -= size(item);
    record(host, item);
  }
}

export function record(host: Host, item: InboxItem): void {
  const { source, key } = item;
  const own = source === "user";
  const message = { role: "user" as const, content: own ? toContent(item.content) : labelled(item) };
  host.log.append({ type: "user", message, source, ...(!own && { isMeta: true }), ...(key && { key }) });
  item.onDelivered?.();
}

function labelled({ source, content }: InboxItem): Content[] {
  const blocks = toContent(content);
  return [harnessBlock(source, textOf(blocks)), ...mediaOf(blocks)];
}
