// Notices calls that come again with the same results while nothing new happens. That covers one call, and a cycle of
// any length or order. Each repeat adds points to its call, and any new call or result clears all points.
import { hash } from "node:crypto";
import type { Host } from "../../core/extension.ts";
import { fold } from "../../core/log/log.ts";
import type { Services } from "../../core/services.ts";
import type { CallResult } from "../../core/tools/call.ts";
import { isObject } from "../../core/util/json.ts";
import { oneLine } from "../../core/util/text.ts";

export type RepeatWatch = ReturnType<typeof watchRepeats>;

const POINTS = {
  repeat: 10,
  /** The input differs, but is invalid in the same way. */
  sameMistake: 5,
  /** The call succeeded and names other UUIDs, so it may have made or handled another record. */
  otherIds: 1,
  /** The model has slept since, or has looked at work that is still running. */
  afterPoll: 1,
  /** The model has spent `LONG_WAIT_MS` waiting for its own background command or child. */
  afterLongWait: 0,
};
const REMARK_AT = 3 * POINTS.repeat;
const STOP_AT = 6 * POINTS.repeat;
const LONG_WAIT_MS = 10_000;

const UUID = /\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b/gi;
/** What differs between two results that say the same. */
const NOISE = new RegExp(
  [
    /\b\d+(\.\d+)? ?([nµum]?s|secs?|seconds?|m|min)\b/, // 12ms, 0.31 s
    /\b\d+m[\d.]+s\b/, // 0m1.002s
    /\b(duration|elapsed|time)\w*\W{1,3}\d+(\.\d+)?/, // duration_ms: 41.5
    /(?<!\d)\d\d:\d\d:\d\d([.,]\d+)?/, // a time of day
    UUID,
    /\b0x[\da-f]{8,}\b/, // an address in memory
    /(?<=background as |"task_id":")b[\da-f]{6}\b|(?<=\/output\/)[\w-]+/, // our background commands and output files
    /\b[aw]\d+(?= \[| has started)|(?<=Cost: \$)[\d.]+/, // our children, and their cost
  ]
    .map(({ source }) => source)
    .join("|"),
  "gi",
);

interface Tally {
  /** A digest of the input that it last had. */
  input: string;
  /** A digest of the UUIDs in its last result, if it succeeded and may have had an effect. */
  ids: string;
  /** The step in which it last came. */
  step: number;
}

export function watchRepeats(host: Host, services: Services) {
  const seen = new Map<string, Tally>();
  const sinceNews = new Map<string, { times: number; points: number }>();
  const messagesFromOthers = fold(host.log, 0, (count, entry) => {
    return entry.type === "user" && /^(user$|(mail|worker|subagent):)/.test(entry.source) ? count + 1 : count;
  });
  let messagesBefore = messagesFromOthers();
  let step = 0;
  let lastPoll = 0;
  let lastLongWait = 0;
  let hasRemarked = false;

  function clearPoints(): void {
    sinceNews.clear();
    hasRemarked = false;
  }

  function noteWaits(results: readonly CallResult[]): void {
    const childIsAtWork = services.children?.isAtWork() === true;
    for (const result of results) {
      const isWaiting = result.stage === "run" && (result.pending === true || childIsAtWork);
      if (isWaiting || sleeps(result)) lastPoll = step;
      if (isWaiting && result.durationMs >= LONG_WAIT_MS) lastLongWait = step;
    }
  }

  function pointsFor({ input, ids }: Tally, before: Tally | undefined): number {
    if (lastLongWait > (before?.step ?? step - 1)) return POINTS.afterLongWait;
    if (lastPoll > (before?.step ?? step - 1)) return POINTS.afterPoll;
    if (before && before.ids !== ids) return POINTS.otherIds;
    return before && before.input !== input ? POINTS.sameMistake : POINTS.repeat;
  }

  function respond(result: CallResult, times: number, points: number): void {
    const call = oneLine(`${result.name} ${result.title}`, 120);
    const fact = `${times} times with the same result, and nothing new in between`;
    if (points >= STOP_AT) {
      host.halt("repeating", `The model kept repeating itself. It called ${call} ${fact}.`);
    } else if (points >= REMARK_AT && !hasRemarked) {
      hasRemarked = true;
      const advice =
        "Do something else, or stop and say what is in the way. If you mean to wait or to repeat, do it within one " +
        "command. If you go on like this, the run will be ended.";
      host.inbox.push({ source: "repetition", content: `You have called ${call} ${fact}. ${advice}`, passive: true });
      host.emit({ type: "notice", level: "info", text: `The model was told that it keeps repeating ${call}.` });
    }
  }

  return {
    /** Takes the results of one reply. */
    note(results: readonly CallResult[]): void {
      step++;
      noteWaits(results);
      const calls = new Map(results.filter(({ stage }) => stage !== "skipped").map((one) => [keyOf(one), one]));
      const hasNews = messagesFromOthers() > messagesBefore || [...calls.keys()].some((key) => !seen.has(key));
      messagesBefore = messagesFromOthers();
      if (hasNews) clearPoints();
      for (const [key, result] of calls) {
        const tally = { input: digestOf(inputOf(result)), ids: digestOf(idsIn(result)), step };
        const earlier = sinceNews.get(key) ?? { times: 0, points: 0 };
        const now = { times: earlier.times + 1, points: earlier.points + pointsFor(tally, seen.get(key)) };
        sinceNews.set(key, now);
        seen.set(key, tally);
        respond(result, now.times, now.points);
      }
    },
    forget(): void {
      seen.clear();
      clearPoints();
    },
  };
}

/** The same for two calls that did the same and learned the same. An invalid call is known by its error alone. */
function keyOf(result: CallResult): string {
  const { name, stage, paths, content } = result;
  const output = content.map((block) => (block.type === "text" ? block.text.replace(NOISE, "") : block.source.data));
  return digestOf([name, stage === "schema" ? paths : inputOf(result), output]);
}

function idsIn({ isError, effect, content }: CallResult): string[] {
  if (isError || effect === "read") return [];
  return content.flatMap((block) => (block.type === "text" && block.text.match(UUID)) || []);
}

/** A command's description is only a caption, which models reword. */
function inputOf({ input, display }: CallResult): unknown {
  return display?.isCommand ? { ...input, description: undefined } : input;
}

function sleeps({ stage, display, input }: CallResult): boolean {
  return stage === "run" && display?.isCommand === true && /(^|[\s;&|(])sleep\s+[\d$]/.test(String(input.command));
}

function digestOf(value: unknown): string {
  const sorted = (_: string, inner: unknown) =>
    isObject(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1))) : inner;
  return hash("sha256", JSON.stringify(value, sorted), "base64");
}
