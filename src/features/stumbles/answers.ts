// A reply with no call ends the run only if it is an answer: neither empty, nor a call that was written as text.
import { emitWarning, type Host, type Step } from "../../core/extension.ts";
import { type AssistantMessage, callsOf, textOf } from "../../core/model/message.ts";
import type { Services } from "../../core/services.ts";
import { aliasOf } from "../../core/tools/aliases.ts";

/** Replies in a row that are no answer. The last one ends the run. */
const MAX_MISSES = 3;

const NOT_PARSED =
  "If that keeps happening, the server parses no tool calls for this model. Check its chat template and its " +
  "tool-call parser (llama.cpp: --jinja; vLLM: --enable-auto-tool-choice and --tool-call-parser).";

const MISSES = {
  empty: {
    remark: "Your reply had no text and no tool call. Go on with the task, or say what is done and what is not.",
    forUser: "Its last reply was empty.",
  },
  callInText: {
    remark:
      "Your reply has a tool call written as text, so nothing ran. Make it again as a real tool call. " +
      "If you only meant to show it, put it in a code block, with a sentence beside the block.",
    forUser: `The model wrote a tool call as text, which is never run. ${NOT_PARSED}`,
  },
  callInThinking: {
    remark:
      "You wrote a tool call inside your reasoning, so nothing ran. End your reasoning first, and then make the call.",
    forUser: `The model wrote a tool call inside its reasoning, which is never run. ${NOT_PARSED}`,
  },
};

type Miss = keyof typeof MISSES;

interface LastTurn {
  reply: AssistantMessage;
  hadTools: boolean;
  /** The text of the replies that this one continues, as they were cut off. A long call may have begun there. */
  textBefore: string;
}

export function createAnswerCheck(host: Host, services: Services) {
  let last: LastTurn | undefined;
  let misses = 0;
  let hasWarned = false;

  async function missIn({ reply, hadTools, textBefore }: LastTurn): Promise<Miss | undefined> {
    const text = textOf(reply.content);
    const thinking = reply.content.flatMap((block) => (block.type === "thinking" ? [block.thinking] : [])).join("\n");
    const isEmpty = !/[^\s\p{Cf}]/u.test(text);
    // Every form of a call has a bracket, so most short answers need no closer look.
    if (hadTools && /[<[{(]/.test(textBefore + text + thinking)) {
      const { hasTextCall, endsInTextCall, isFencedCall } = await import("./text-calls.ts");
      const names = host.tools().flatMap(({ name }) => [name, aliasOf(name)]);
      if (hasTextCall(textBefore + text, names) || isFencedCall(textBefore + text, names)) return "callInText";
      // Reasoning may draft a call and then decide against it.
      if ((isEmpty ? hasTextCall : endsInTextCall)(thinking, names)) return "callInThinking";
    }
    return isEmpty ? "empty" : undefined;
  }

  function help(miss: Miss): void {
    const { remark, forUser } = MISSES[miss];
    if (++misses >= MAX_MISSES) {
      host.halt("no_answer", `The model gave no answer in ${misses} replies in a row. ${forUser}`);
      return;
    }
    if (miss !== "empty" && !hasWarned) {
      hasWarned = true;
      emitWarning(host, forUser);
    }
    host.inbox.push({ source: "no answer", content: remark });
  }

  return {
    noteReply(reply: AssistantMessage, step: Step): void {
      const cut = last?.reply.stop_reason === "max_tokens" && callsOf(last.reply).length === 0 ? last : undefined;
      const textBefore = cut ? cut.textBefore + textOf(cut.reply.content) : "";
      last = { reply, hadTools: step.tools.length > 0, textBefore };
      if (callsOf(reply).length > 0) misses = 0;
    },
    /** Returns whether the model has answered. If not, it is sent back, or the run is halted. */
    async check(): Promise<boolean> {
      // The model also stops after a call that ends its turn, such as a structured answer.
      const miss = last && callsOf(last.reply).length === 0 ? await missIn(last) : undefined;
      if (!miss) {
        misses = 0;
        return true;
      }
      // A model may well have nothing to say while it waits for its children.
      if (miss === "empty") await services.children?.waitForResults();
      if (miss !== "empty" || !host.inbox.waking) help(miss);
      return false;
    },
    forget(): void {
      last = undefined;
      misses = 0;
    },
  };
}
