import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Issue, isOneOff, type Job } from "../../dispatch/job.ts";
import type { Row } from "../types.ts";
import { adviceOn } from "./advice.ts";
import { AttestationView } from "./attestation.tsx";
import { Diff } from "./diff.tsx";
import { Badge, ExternalLink, Loaded, Reason, ReasonParagraph } from "./parts.tsx";
import { issuePath, request, useRemote } from "./remote.ts";
import { Review } from "./review.tsx";
import { Timeline } from "./timeline.tsx";
import { Transcripts } from "./transcript.tsx";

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
  const outcome = row && outcomeBeside(row);
  useLayoutEffect(() => heading.current?.focus(), []);
  return (
    <article class="issue card" aria-label={`Issue ${id}`}>
      <header>
        <p class="faint">
          {row && <Badge status={row.status} />} {outcome && <Badge status={outcome} />} <bdi class="id">#{id}</bdi>
        </p>
        <button type="button" aria-label="Close" title="Close (Esc)" onClick={() => (location.hash = "")}>
          ✕
        </button>
        <h1 ref={heading} tabIndex={-1} dir="auto">
          {row?.title || id}
        </h1>
      </header>
      {!row && <p class="notice quiet">There is no such issue.</p>}
      {row?.group === "next" && <PendingView row={row} />}
      {row && row.group !== "next" && <JobView row={row} />}
    </article>
  );
}

/** The job's outcome, where it adds to the status. A good verdict is not shown beside what has gone wrong since. */
function outcomeBeside({ group, status, outcome }: Row) {
  const adds = group === "review" || group === "settled" || outcome === "cancelled";
  return adds && outcome !== status ? outcome : undefined;
}

function JobView({ row }: { row: Row }) {
  const [tab, setTab] = useState<(typeof TABS)[number]>("Attempts");
  // The row changes whenever its job does.
  const version = JSON.stringify(row);
  const remote = useRemote<Job>(issuePath(row.id), version);
  return (
    <Loaded remote={remote}>
      {(job: Job) => (
        <>
          <Why row={row} job={job} />
          <div class="actions">
            <Action job={job} />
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
          {tab === "Attempts" && <Review job={job} />}
          {tab === "Attempts" && <Timeline job={job} />}
          {tab === "Diff" && <Diff job={job} version={version} />}
          {tab === "Transcript" && <Transcripts job={job} />}
          {tab === "Attestation" && <AttestationView id={row.id} version={version} />}
          {tab === "Issue" && <IssueText heading="As the worker was given it" issue={job.issue} after={job.after} />}
        </>
      )}
    </Loaded>
  );
}

/** Why the issue is where it is, and what a person can do about it. */
function Why({ row, job }: { row: Row; job: Job }) {
  const advice = adviceOn(row, job);
  // The row's note is cut short, so a reason that it only repeats is shown whole.
  const reason = job.fault?.why ?? job.reason;
  const text = reason?.startsWith(row.note) ? reason : row.note;
  if (!text && !advice) return null;
  return (
    <div class="why">
      <ReasonParagraph text={text} />
      {row.worktree && (
        <p class="notice doubt">
          That work is in <code>{row.worktree}</code>, and not in the diff.
        </p>
      )}
      {advice && (
        <p class="faint">
          <Reason text={advice} />
        </p>
      )}
    </div>
  );
}

/** The Retry or Cancel button. A retry spends money and a cancellation stops a worker, so both ask first. */
function Action({ job }: { job: Job }) {
  const [state, setState] = useState<{ sent?: boolean; error?: string }>({});
  // A cancelled job is finished before its work is saved, and must not be retried until the server has answered.
  const [unanswered, setUnanswered] = useState<string>();
  const { verb, label, underWay, question } = job.state === "done" ? RETRY : CANCEL;
  useLayoutEffect(() => setState({}), [job.claim, verb]);
  if (job.state === "done" && isOneOff(job.board))
    return (
      <p class="faint by-hand">
        To retry, run <code>gaffer retry {job.issue.id}</code> at a terminal.
      </p>
    );
  const act = () => {
    if (!confirm(question)) return;
    setState({ sent: true });
    setUnanswered(underWay);
    request(`${issuePath(job.issue.id)}/${verb}`, "POST")
      .catch((error) => setState({ error: error.message }))
      .finally(() => setUnanswered(undefined));
  };
  return (
    <>
      <button type="button" disabled={state.sent || !!unanswered} onClick={act}>
        {unanswered ?? (state.sent ? underWay : label)}
      </button>
      {state.error && (
        <p class="notice bad" role="alert">
          {state.error}
        </p>
      )}
    </>
  );
}

function PendingView({ row }: { row: Row }) {
  return (
    <>
      <p class="notice quiet">{row.note || "Ready"}. No dispatcher has taken it up yet.</p>
      <Loaded remote={useRemote<Issue>(`next/${encodeURIComponent(row.id)}`, "", true)}>
        {(issue: Issue) => (
          <>
            <div class="actions">
              <ExternalLink url={issue.url}>Original issue</ExternalLink>
            </div>
            <IssueText heading="As it is on the board" issue={issue} />
          </>
        )}
      </Loaded>
    </>
  );
}

function IssueText({ heading, issue, after = [] }: { heading: string; issue: Issue; after?: Job["after"] }) {
  return (
    <>
      <h3>{heading}</h3>
      <p class="text">{issue.body.trim() || "It has a title only."}</p>
      {after.length > 0 && <p class="faint">Starts from {after.map(({ branch }) => branch).join(", ")}.</p>}
      {issue.comments?.map(({ author, text }, at) => (
        <div key={at}>
          <h3>Comment by {author}</h3>
          <p class="text">{text}</p>
        </div>
      ))}
    </>
  );
}
