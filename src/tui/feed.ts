// A session's events: what is over gets printed, and what is going on is shown live.
import { checkEnded, checkStarted, compactionTopic, type Event, hookActivityTopic, oneLine } from "../sdk/front-end.ts";
import { type Call, callLine } from "./render/calls.ts";
import { echoLines, type Tone } from "./render/notice.ts";
import { createStream } from "./render/stream.ts";
import { cyan, dim, italic } from "./render/style.ts";
import { type Block, clean, duration, fit, indent, outputLines, spinner } from "./render/text.ts";
import { createTranscript } from "./transcript.ts";
import type { Ui } from "./ui.ts";

export type Feed = ReturnType<typeof createFeed>;

const LIVE_OUTPUT_LINES = 5;
const LIVE_OUTPUT_CHARS = 4000;
/** A hook that is done sooner would only flicker. */
const NOTICEABLE_MS = 300;

export function createFeed({ screen, prose }: Ui, cwd: string) {
  const transcript = createTranscript(prose, cwd, false);
  const stream = createStream(prose);
  const running = new Map<string, Call & { since: number; output: string }>();
  /** What the harness itself is busy with. */
  const chores = new Map<string, { label: string; since: number }>();
  let thinking = "";
  /** What a child reports in the middle of a reply waits for its end. */
  const held: Block[] = [];

  const print = (blocks: readonly Block[]) => blocks.forEach(screen.print);
  const say = (text: string, tone: Tone = "plain") => print(transcript.note(text, tone));
  const chore = (key: string, label?: string) =>
    label ? chores.set(key, { label, since: Date.now() }) : chores.delete(key);

  function settle(): void {
    if (thinking) print(transcript.thought(thinking));
    thinking = "";
    if (stream.begun) print(transcript.apart((width) => stream.end(width)));
    print(held.splice(0));
  }

  function onNote(note: Event): void {
    const check = checkStarted.read(note);
    const hook = hookActivityTopic.read(note);
    const compaction = compactionTopic.read(note);
    if (check) chore("check", `Checking${check.purpose === "work" ? "" : ` the ${check.purpose}`}: ${check.command}`);
    if (checkEnded.read(note)) chore("check");
    if (hook) chore(hook.id, hook.result ? undefined : (hook.statusMessage ?? `Running a ${hook.name} hook`));
    if (compaction) chore("compaction", compaction.phase === "started" ? "Compacting the conversation" : undefined);
    if (compaction?.phase === "ended" && compaction.method && compaction.trigger !== "manual") {
      const [before, after] = [compaction.tokensBefore, compaction.tokensAfter].map((n) => n.toLocaleString("en-US"));
      say(`Compacted the conversation from ${before} to ${after} tokens (${compaction.method}).`, "quiet");
    }
    held.push(...transcript.record(note));
    if (!stream.begun) print(held.splice(0));
  }

  function onEvent(event: Event): void {
    switch (event.type) {
      case "thinking":
        if (stream.begun) settle();
        thinking += event.text;
        break;
      case "text":
        if (thinking) settle();
        stream.add(event.text);
        break;
      case "retry": {
        const again = stream.begun ? " The reply above is void, and starts again." : "";
        thinking = "";
        settle();
        const { error, attempt, maxRetries, delayMs } = event;
        say(`${error} Retry ${attempt} of ${maxRetries} in ${(delayMs / 1000).toFixed(1)} s.${again}`, "warning");
        break;
      }
      case "message":
        settle();
        // Replies, results and the user's own words are shown from their own events, as they come.
        if (event.entry.type === "user" && event.entry.isMeta) print(transcript.record(event.entry));
        break;
      case "tool_start":
        running.set(event.id, { ...event, since: Date.now(), output: "" });
        break;
      case "tool_progress": {
        const call = running.get(event.id);
        if (call) call.output = (call.output + event.text).slice(-LIVE_OUTPUT_CHARS);
        break;
      }
      case "tool_end":
        running.delete(event.result.id);
        print(transcript.result(event.result));
        break;
      case "notice":
        say(event.text, event.level === "info" ? "quiet" : "warning");
        break;
      case "note":
        onNote(event);
        break;
      case "terminal":
        settle();
        running.clear();
        chores.clear();
        print(transcript.record(event));
    }
    screen.refresh();
  }

  return {
    onEvent,
    say,
    echo: (text: string) => print(transcript.apart((width) => echoLines(text, width))),
    /** What to call the wait. */
    activity(): string {
      const latest = [...chores.values()].findLast(({ since }) => Date.now() - since > NOTICEABLE_MS);
      return latest ? clean(oneLine(latest.label, 200)) : thinking ? "Thinking" : "Working";
    },
    render(width: number): string[] {
      const { settled, live } = stream.advance(width);
      if (settled.length > 0) screen.print(() => settled);
      const thought = outputLines(thinking.slice(-LIVE_OUTPUT_CHARS)).at(-1);
      const calls = [...running.values()].flatMap((call) => {
        const elapsed = Date.now() - call.since;
        const output = outputLines(call.output).slice(-LIVE_OUTPUT_LINES);
        return [
          callLine(cyan(spinner()), call, elapsed >= 2000 ? dim(duration(elapsed)) : "", cwd, width),
          ...indent(
            output.map((line) => dim(fit(line, width - 4))),
            `  ${dim("│")} `,
          ),
        ];
      });
      return [
        ...(thought ? ["", dim(`· ${italic(thought)}`)] : []),
        ...live,
        ...(calls.length > 0 ? ["", ...calls] : []),
      ];
    },
  };
}
