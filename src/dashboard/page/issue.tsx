import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { isOneOff, type Job, standing } from "../../dispatch/job.ts";
import type { Row } from "../rows.ts";
import { AttestationView } from "./attestation.tsx";
import { Diff } from "./diff.tsx";
import { Badge, ExternalLink, Loaded, ReasonParagraph } from "./parts.tsx";
import { issuePath, request, useRemote } from "./remote.ts";
import { Timeline } from "./timeline.tsx";
import { Transcripts } from "./transcript.tsx";
import { NEXT_STEPS } from "./words.ts";

const TABS = ["Attempts", "Diff", "Transcript", "Attestation", "Issue"] as const;
const RETRY = { verb: "retry", label: "Retry", underWay: "Queuing…", question: "Take this issue afresh?" };
const CANCEL = {
  verb: "cancel",
  label: "Cancel",
  underWay: "Cancelling…",
  question: "Stop the work on this issue? What is done so far is kept.",
};

export function IssueView({ id, row }: { id: string; row?: Row }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => heading.current?.focus(), []);
  return (
    <article class="issue card" aria-label={`Issue ${id}`}>
      <header>
        <p class="faint">
          {row && <Badge status={row.status} />} <bdi class="id">#{id}</bdi>
        </p>
        <button type="button" aria-label="Close" title="Close (Esc)" onClick={() => (location.hash = "")}>
          ✕
        </button>
        <h1 ref={heading} tabIndex={-1} dir="auto">
          {row?.title || id}
        </h1>
      </header>
      {!row && <p class="notice quiet">There is no such issue.</p>}
      {row?.group === "next" && <p class="notice quiet">{row.note || "Ready"}. No dispatcher has taken it up yet.</p>}
      {row && row.group !== "next" && <JobView row={row} />}
    </article>
  );
}

function JobView({ row }: { row: Row }) {
  const [tab, setTab] = useState<(typeof TABS)[number]>("Attempts");
  // The row changes whenever its job does.
  const version = JSON.stringify(row);
  const remote = useRemote<Job>(issuePath(row.id), version);
  const advice = (row.group === "attention" || row.group === "review") && NEXT_STEPS[row.status];
  return (
    <Loaded remote={remote}>
      {(job: Job) => (
        <>
          {(job.reason || advice) && (
            <div class="why">
              <ReasonParagraph text={job.reason} />
              {advice && <p class="faint">{advice}</p>}
            </div>
          )}
          <div class="actions">
            <Action key={`${job.claim} ${job.state === "done"}`} job={job} />
            <ExternalLink url={job.pullUrl}>Pull request</ExternalLink>
            <ExternalLink url={job.issue.url}>Original issue</ExternalLink>
            <code title="Its branch">{job.branch}</code>
          </div>
          <nav class="choices tabs" aria-label="Parts of the issue">
            {TABS.map((name) => (
              <button key={name} type="button" aria-pressed={name === tab} onClick={() => setTab(name)}>
                {name}
              </button>
            ))}
          </nav>
          {tab === "Attempts" && <Timeline job={job} />}
          {tab === "Diff" && <Diff id={row.id} version={version} untested={untestedIn(job)} />}
          {tab === "Transcript" && <Transcripts job={job} />}
          {tab === "Attestation" && <AttestationView id={row.id} version={version} />}
          {tab === "Issue" && <IssueText job={job} />}
        </>
      )}
    </Loaded>
  );
}

/** Lines are counted in the commit that was judged, so they say nothing of a later one. */
function untestedIn(job: Job) {
  const { verification } = standing(job.attempts).findLast(({ result }) => result?.commit)?.result ?? {};
  return verification?.untested ?? [];
}

/** The Retry or Cancel button. A retry spends money and a cancellation stops a worker, so both ask first. */
function Action({ job }: { job: Job }) {
  const [state, setState] = useState<{ sent?: boolean; error?: string }>({});
  const { verb, label, underWay, question } = job.state === "done" ? RETRY : CANCEL;
  if (job.state === "done" && isOneOff(job.board))
    return (
      <p class="faint by-hand">
        To retry, run <code>gaffer retry {job.issue.id}</code> at a terminal.
      </p>
    );
  const act = () => {
    if (!confirm(question)) return;
    setState({ sent: true });
    request(`${issuePath(job.issue.id)}/${verb}`, "POST").catch((error) => setState({ error: error.message }));
  };
  return (
    <>
      <button type="button" disabled={state.sent} onClick={act}>
        {state.sent ? underWay : label}
      </button>
      {state.error && (
        <p class="notice bad" role="alert">
          {state.error}
        </p>
      )}
    </>
  );
}

function IssueText({ job: { issue, after } }: { job: Job }) {
  return (
    <>
      <h3>As the worker was given it</h3>
      <p class="text">{issue.body.trim() || "It has a title only."}</p>
      {after.length > 0 && <p class="faint">Starts from {after.map(({ branch }) => branch).join(", ")}.</p>}
      {issue.comments?.map(({ author, text }) => (
        <div key={text}>
          <h3>Comment by {author}</h3>
          <p class="text">{text}</p>
        </div>
      ))}
    </>
  );
}
