// From the records of a log to what is shown. The live view, a resume and the pager all read the same way.
import {
  type CallResult,
  claimJudged,
  type Entry,
  type Event,
  filesChanged,
  mailTopic,
  oneLine,
  reportTopic,
  type Terminal,
  textOf,
  type Verification,
  withoutWithdrawn,
} from "../sdk/front-end.ts";
import { type Call, resultLines } from "./render/calls.ts";
import { cardLines } from "./render/card.ts";
import { mailLines, reportLines } from "./render/children.ts";
import type { Prose } from "./render/markdown.ts";
import { echoLines, type Tone, toneLines } from "./render/notice.ts";
import { dim, italic } from "./render/style.ts";
import { type Block, clean, fit, hang } from "./render/text.ts";

type Message = Extract<Entry, { type: "user" }>;

/** Context that the harness gives the model as a matter of course. */
const ROUTINE =
  /^(instructions|memory|permissions|plan|tools|context|gate|output|director|skill|file|shell|interrupt|hook:(SessionStart|UserPromptSubmit))(:|$)/;
/** These are shown from their notes, which come sooner. */
const CHILD = /^(worker|subagent|teammate|mail):/;

export function createTranscript(prose: Prose, cwd: string, expanded: boolean) {
  const calls = new Map<string, Call>();
  /** The gate's latest verdict, until it is known whether the run ends on it. */
  let judged: Verification | undefined;
  let lastCard = "";
  let afterCall = false;

  const apart = (block: Block): Block[] => {
    afterCall = false;
    return [block];
  };
  const note = (text: string, tone: Tone) => apart((width) => toneLines(text, tone, width));
  const card = (verification: Verification, sentBack = false) =>
    apart((width) => ["", ...cardLines(verification, width, sentBack)]);

  /** Calls that follow each other stand together. */
  function result(ended: CallResult): Block[] {
    const gap = afterCall ? [] : [""];
    afterCall = true;
    return [(width) => [...gap, ...resultLines(ended, cwd, width, expanded)]];
  }

  function thought(text: string): Block[] {
    if (text.trim() === "") return [];
    if (expanded)
      return apart((width) => ["", ...hang(dim("· "), clean(text.trim()), width, (line) => dim(italic(line)))]);
    return apart((width) => ["", fit(dim(`· Thought: ${italic(clean(oneLine(text, 300)))}`), Math.min(width, 120))]);
  }

  /** What reached the model from anyone but the user or a tool. */
  function aside({ source, message }: Message): Block[] {
    const verdict = source === "gate" ? judged : undefined;
    if (verdict) judged = undefined;
    if (verdict) return card(verdict, true);
    if (!expanded && (ROUTINE.test(source) || CHILD.test(source))) return [];
    const text = textOf(message.content).replace(/^<harness .*\n|\n<\/harness>$/g, "");
    if (expanded) return note(`${source}: ${text}`, "quiet");
    return note(oneLine(`${source}: ${text}`, 240), "quiet");
  }

  function ending({ reason, message, text, turns, verification }: Terminal): Block[] {
    judged = undefined;
    // A claim that did not hold is never left as the last word.
    const isNews =
      turns === 0 ||
      verification?.verdict === "failed" ||
      `${verification?.verdict} ${verification?.tree}` !== lastCard;
    const shown = verification && verification.verdict !== "unchanged" && isNews ? verification : undefined;
    if (shown) lastCard = `${shown.verdict} ${shown.tree}`;
    const isFinished = reason === "completed" || reason === "unverified";
    return [
      ...(turns === 0 && text && !shown ? note(text, "plain") : []),
      ...(reason === "aborted" ? note("Interrupted.", "warning") : []),
      ...(isFinished || reason === "aborted" ? [] : note(message ?? `Stopped: ${reason.replace("_", " ")}.`, "error")),
      ...(shown ? card(shown) : []),
    ];
  }

  function results({ message, toolUseResult: data }: Message): Block[] {
    return message.content.flatMap((block) => {
      const call = block.type === "tool_result" && calls.get(block.tool_use_id);
      if (!call) return [];
      const { tool_use_id: id, content, is_error: isError = false } = block;
      return result({ ...call, id, content, isError, data, stage: "run", durationMs: 0 });
    });
  }

  function record(item: Entry | Event): Block[] {
    judged = claimJudged.read(item)?.verification ?? judged;
    // After /undo, new work can end on the very tree that had the last card.
    if (filesChanged.read(item)) lastCard = "";
    const [report, mail] = expanded ? [] : [reportTopic.read(item), mailTopic.read(item)];
    if (report) return apart((width) => reportLines(report, width));
    if (mail && !mail.idle) return apart((width) => mailLines(mail, width));
    if (item.type === "terminal") return ending(item);
    if (item.type === "user" && item.source === "tool") return results(item);
    if (item.type === "user" && item.source !== "user") return aside(item);
    if (item.type === "user") return apart((width) => echoLines(textOf(item.message.content), width, expanded));
    if (item.type !== "assistant") return [];
    return item.message.content.flatMap((block) => {
      if (block.type === "thinking") return thought(block.thinking);
      if (block.type === "text")
        return block.text.trim() ? apart((width) => ["", ...prose(block.text.trim(), width)]) : [];
      calls.set(block.id, block);
      return [];
    });
  }

  return { record, result, thought, note, apart };
}

export function transcriptOf(entries: readonly Entry[], prose: Prose, cwd: string, expanded: boolean): Block[] {
  return withoutWithdrawn(entries).flatMap(createTranscript(prose, cwd, expanded).record);
}
