// Shows a session's events. What has finished is printed, and what is in progress is redrawn with each frame.
import { duration, seconds, withCommas } from "../core/util/format.ts";
import { oneLine } from "../core/util/text.ts";
import { type Event, type Session, topics } from "../sdk/index.ts";
import { callLine, type ShownCall } from "./render/calls.ts";
import { echoLines, type Tone } from "./render/notice.ts";
import { createStream } from "./render/stream.ts";
import { cyan, dim, italic } from "./render/style.ts";
import { type Block, clean, fit, indent, outputLines, spinner } from "./render/text.ts";
import { createTranscript } from "./transcript.ts";
import type { Ui } from "./ui.ts";

export type Feed = ReturnType<typeof createFeed>;

const LIVE_OUTPUT_LINES = 5;
const LIVE_OUTPUT_CHARS = 4000;
/** A hook that is done sooner would only flicker. */
const NOTICEABLE_MS = 300;

export function createFeed({ screen, prose }: Ui, session: Session) {
  const transcript = createTranscript(prose, session, false);
  const stream = createStream(prose);
  const running = new Map<string, ShownCall & { since: number; output: string }>();
  /** What the harness itself is doing: checks, hooks and compaction. */
  const activities = new Map<string, { label: string; since: number }>();
  let thinking = "";
  /** Children's reports that came during a streaming reply. They are printed after it. */
  const deferred: Block[] = [];

  const print = (blocks: readonly Block[]) => blocks.forEach(screen.print);
  const say = (text: string, tone: Tone = "plain") => print(transcript.note(text, tone));

  /** With no label, the activity has ended. */
  function setActivity(key: string, label?: string): void {
    if (label) activities.set(key, { label, since: Date.now() });
    else activities.delete(key);
  }

  function flush(): void {
    if (thinking) print(transcript.thought(thinking));
    thinking = "";
    if (stream.begun) print(transcript.standalone((width) => stream.end(width)));
    print(deferred.splice(0));
  }

  function onNote(note: Event): void {
    const check = topics.checkStarted.read(note);
    const hook = topics.hook.read(note);
    const compaction = topics.compaction.read(note);
    if (check && !check.background)
      setActivity("check", `Checking${check.purpose === "work" ? "" : ` the ${check.purpose}`}: ${check.command}`);
    if (topics.checkEnded.read(note)) setActivity("check");
    if (hook) setActivity(hook.id, hook.result ? undefined : (hook.statusMessage ?? `Running a ${hook.name} hook`));
    if (compaction)
      setActivity("compaction", compaction.phase === "started" ? "Compacting the conversation" : undefined);
    if (compaction?.phase === "ended" && compaction.method && compaction.trigger !== "manual") {
      const before = withCommas(compaction.tokensBefore);
      const after = withCommas(compaction.tokensAfter);
      say(`Compacted the conversation from ${before} to ${after} tokens (${compaction.method}).`, "quiet");
    }
    deferred.push(...transcript.record(note));
    if (!stream.begun) print(deferred.splice(0));
  }

  function onEvent(event: Event): void {
    switch (event.type) {
      case "thinking":
        if (stream.begun) flush();
        thinking += event.text;
        break;
      case "text":
        if (thinking) flush();
        stream.add(event.text);
        break;
      case "retry": {
        const again = stream.begun ? " The reply above is void, and starts again." : "";
        thinking = "";
        flush();
        const { error, attempt, maxRetries, delayMs } = event;
        say(`${error} Retry ${attempt} of ${maxRetries} in ${seconds(delayMs)}.${again}`, "warning");
        break;
      }
      case "message":
        flush();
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
        flush();
        running.clear();
        activities.clear();
        print(transcript.record(event));
    }
    screen.refresh();
  }

  return {
    onEvent,
    say,
    echo: (text: string) => print(transcript.standalone((width) => echoLines(text, width))),
    /** The label beside the spinner. */
    activity(): string {
      const latest = [...activities.values()].findLast(({ since }) => Date.now() - since > NOTICEABLE_MS);
      if (latest) return clean(oneLine(latest.label, 200));
      return thinking ? "Thinking" : "Working";
    },
    render(width: number): string[] {
      const { settled, live } = stream.advance(width);
      if (settled.length > 0) screen.print(() => settled);
      const thought = outputLines(thinking.slice(-LIVE_OUTPUT_CHARS)).at(-1);
      const calls = [...running.values()].flatMap((call) => {
        const elapsed = Date.now() - call.since;
        const output = outputLines(call.output).slice(-LIVE_OUTPUT_LINES);
        return [
          callLine(cyan(spinner()), call, elapsed >= 2000 ? dim(duration(elapsed)) : "", width),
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
