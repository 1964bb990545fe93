// Turns log entries and events into blocks of text. The live view, a resumed session and the pager all use it.

import { oneLine } from "../core/util/text.ts";
import {
  type CallResult,
  type Entry,
  type Event,
  type Session,
  type Terminal,
  textOf,
  topics,
  VERDICTS,
  type Verification,
  withoutWithdrawn,
} from "../sdk/index.ts";
import { resultLines } from "./render/calls.ts";
import { cardLines } from "./render/card.ts";
import { challengeLines } from "./render/challenger.ts";
import { mailLines, reportLines } from "./render/children.ts";
import type { Prose } from "./render/markdown.ts";
import { echoLines, type Tone, toneLines } from "./render/notice.ts";
import { dim, italic } from "./render/style.ts";
import { type Block, clean, fit, hang } from "./render/text.ts";

type Message = Extract<Entry, { type: "user" }>;

/** Sources of routine context, which only the expanded transcript shows. */
const ROUTINE =
  /^(repetition|instructions|memory|permissions|plan|tools|context|gate|output|director|workers|skill|file|shell|interrupt|undo|rewind|hook:(SessionStart|UserPromptSubmit))(:|$)/;
/** Sources of children's messages. Their notes arrive earlier, and are shown instead. */
const CHILD = /^(worker|subagent|teammate|mail):/;

export function createTranscript(prose: Prose, session: Session, expanded: boolean) {
  const calls = new Map<string, Pick<CallResult, "name" | "input">>();
  /** The gate's latest verdict, until it is known whether the run ends on it. */
  let latestVerdict: Verification | undefined;
  let lastCard = "";
  let afterCall = false;

  const standalone = (block: Block): Block[] => {
    afterCall = false;
    return [block];
  };
  const note = (text: string, tone: Tone) => standalone((width) => toneLines(text, tone, width));
  const card = (verification: Verification, sentBack = false) =>
    standalone((width) => ["", ...cardLines(verification, width, sentBack, expanded)]);

  /** Consecutive calls get no blank line between them. */
  function result(ended: CallResult): Block[] {
    const gap = afterCall ? [] : [""];
    afterCall = true;
    return [(width) => [...gap, ...resultLines(ended, width, expanded)]];
  }

  function thought(text: string): Block[] {
    if (text.trim() === "") return [];
    if (expanded)
      return standalone((width) => ["", ...hang(dim("· "), clean(text.trim()), width, (line) => dim(italic(line)))]);
    return standalone((width) => [
      "",
      fit(dim(`· Thought: ${italic(clean(oneLine(text, 300)))}`), Math.min(width, 120)),
    ]);
  }

  /** What reached the model from anyone but the user or a tool. */
  function harnessMessage({ source, message }: Message): Block[] {
    const verdict = source === "gate" ? latestVerdict : undefined;
    if (verdict) latestVerdict = undefined;
    if (verdict) return card(verdict, true);
    if (source === "gate" && !expanded) return note("The verdict is sent back to the model.", "quiet");
    if (!expanded && (ROUTINE.test(source) || CHILD.test(source))) return [];
    const text = textOf(message.content).replace(/^<harness .*\n|\n<\/harness>$/g, "");
    if (expanded) return note(`${source}: ${text}`, "quiet");
    if (source === "challenger") return standalone((width) => challengeLines(text, width));
    return note(oneLine(`${source}: ${text}`, 240), "quiet");
  }

  function ending({ reason, message, text, turns, verification }: Terminal): Block[] {
    latestVerdict = undefined;
    const isFinished = reason === "completed" || reason === "unverified";
    // A card is not repeated for the same verdict and tree, except after a command or to contradict a false claim.
    const mayRepeat = turns === 0 ? isFinished : verification && VERDICTS[verification.verdict].refuted;
    const needsCard = mayRepeat || `${verification?.verdict} ${verification?.tree}` !== lastCard;
    const shown = verification && verification.verdict !== "unchanged" && needsCard ? verification : undefined;
    if (shown) lastCard = `${shown.verdict} ${shown.tree}`;
    return [
      ...(turns === 0 && text && !shown ? note(text, "plain") : []),
      ...(isFinished || reason === "aborted" ? [] : note(message ?? `Stopped: ${reason.replace("_", " ")}.`, "error")),
      ...(shown ? card(shown) : []),
      // It comes last, since a tall card would push it out of the window.
      ...(reason === "aborted" ? note("Interrupted.", "warning") : []),
    ];
  }

  /** No run ends on a verdict from the background, so it gets its card as it comes. */
  function lateCard(verification: Verification): Block[] {
    latestVerdict = undefined;
    lastCard = `${verification.verdict} ${verification.tree}`;
    return verification.verdict === "unchanged" ? [] : card(verification);
  }

  function results({ message, toolUseResult: data }: Message): Block[] {
    return message.content.flatMap((block) => {
      const call = block.type === "tool_result" && calls.get(block.tool_use_id);
      if (!call) return [];
      const { tool_use_id: id, content, is_error: isError = false } = block;
      return result({
        ...call,
        ...session.describeCall(call),
        id,
        content,
        isError,
        data,
        stage: "run",
        durationMs: 0,
      });
    });
  }

  function record(item: Entry | Event): Block[] {
    const judged = topics.verdict.read(item);
    if (judged?.background) return lateCard(judged.verification);
    latestVerdict = judged?.verification ?? latestVerdict;
    // After /undo, new work can produce the same tree as the last card, and must get a card again.
    if (topics.filesChanged.read(item)) lastCard = "";
    const report = expanded ? undefined : topics.workerReport.read(item);
    const mail = expanded ? undefined : topics.mail.read(item);
    if (report) return standalone((width) => reportLines(report, width));
    if (mail && !mail.idle) return standalone((width) => mailLines(mail, width));
    if (item.type === "terminal") return ending(item);
    if (item.type === "user" && item.source === "tool") return results(item);
    if (item.type === "user" && item.source !== "user") return harnessMessage(item);
    if (item.type === "user") return standalone((width) => echoLines(textOf(item.message.content), width, expanded));
    if (item.type !== "assistant") return [];
    return item.message.content.flatMap((block) => {
      if (block.type === "thinking") return thought(block.thinking);
      if (block.type === "text")
        return block.text.trim() ? standalone((width) => ["", ...prose(block.text.trim(), width)]) : [];
      calls.set(block.id, block);
      return [];
    });
  }

  return { record, result, thought, note, standalone };
}

export function transcriptOf(entries: readonly Entry[], prose: Prose, session: Session, expanded: boolean): Block[] {
  return withoutWithdrawn(entries).flatMap(createTranscript(prose, session, expanded).record);
}
