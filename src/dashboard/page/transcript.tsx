import { useLayoutEffect, useState } from "preact/hooks";
import { attemptNumber } from "../../dispatch/accounts.ts";
import { allAttempts, type Job, stateOf } from "../../dispatch/job.ts";
import type { Step, Transcript } from "../../dispatch/traces/types.ts";
import { Badge, Fold, Loaded, useShowMore } from "./parts.tsx";
import { issuePath, useRemote } from "./remote.ts";
import { Evidence } from "./timeline.tsx";
import { count } from "./words.ts";

export function Transcripts({ job }: { job: Job }) {
  const all = allAttempts(job);
  const [chosen, choose] = useState<string>();
  const attempt = all.find(({ key }) => key === chosen) ?? all.at(-1);
  if (!attempt) return <p class="notice quiet">No worker has started yet.</p>;
  const live = stateOf(job) === "working" && attempt === all.at(-1);
  const path = `${issuePath(job.issue.id)}/transcripts/${encodeURIComponent(attempt.key)}`;
  return (
    <>
      {all.length > 1 && (
        <div class="choices">
          {all.map((one) => (
            <button key={one.key} type="button" aria-pressed={one === attempt} onClick={() => choose(one.key)}>
              Attempt {attemptNumber(job, one)}
              {one.free && ", not counted"}
            </button>
          ))}
        </div>
      )}
      <Fetched key={path} path={path} version={String(attempt.endedAt)} live={live} />
    </>
  );
}

function Fetched({ path, version, live }: { path: string; version: string; live: boolean }) {
  const remote = useRemote<Transcript>(path, version, live);
  useFollowing(live, remote.data);
  return (
    <Loaded remote={remote}>
      {(transcript) => (
        <>
          <Steps steps={transcript.steps} live={live} />
          <p class="faint path">{transcript.path}</p>
        </>
      )}
    </Loaded>
  );
}

/** While `live`, a reader who has scrolled to the end of the page is kept there as `content` grows. */
function useFollowing(live: boolean, content: unknown): void {
  const { scrollTop, clientHeight, scrollHeight } = document.documentElement;
  const wasAtEnd = scrollTop > 0 && scrollTop + clientHeight >= scrollHeight - 1;
  useLayoutEffect(() => {
    if (live && wasAtEnd) scrollTo({ top: document.documentElement.scrollHeight });
  }, [content]);
}

function Steps({ steps, live }: { steps: Step[]; live?: boolean }) {
  const [shown, more] = useShowMore(steps, Math.max(200, live ? steps.length : 0));
  return (
    <div class="steps">
      {shown.map((step, at) => (
        <StepView key={at} step={step} />
      ))}
      {more}
    </div>
  );
}

function StepView({ step }: { step: Step }) {
  const line = (name: string, text: string, tone = "") => (
    <>
      <b class={`mark ${tone}`}>{name}</b> <span class="gist faint">{text.slice(0, 200)}</span>
    </>
  );
  switch (step.kind) {
    case "said":
      return <p class="text said">{step.text}</p>;
    case "output":
      return <pre class="tall">{step.text}</pre>;
    case "told":
    case "thought": {
      const name = step.kind !== "told" ? "Thinking" : step.from === "user" ? "Prompt" : `From ${step.from}`;
      return (
        <Fold summary={line(name, step.text)}>
          <pre>{step.text}</pre>
        </Fold>
      );
    }
    case "call":
      return (
        <Fold summary={line(step.failed ? `${step.name} ✗` : step.name, step.summary, step.failed ? "bad" : "")}>
          {step.input && <pre>{step.input}</pre>}
          {step.result === undefined ? <p class="faint">No result was recorded.</p> : <pre>{step.result}</pre>}
        </Fold>
      );
    case "verdict":
      return (
        <Fold
          summary={
            <>
              {line("Gate", "")}
              <Badge status={step.verification.verdict} />
            </>
          }
        >
          <Evidence {...step.verification} />
        </Fold>
      );
    case "child":
      return (
        <Fold class="child" summary={line(step.title, count(step.steps.length, "step"), "busy")}>
          <Steps steps={step.steps} />
        </Fold>
      );
  }
}
