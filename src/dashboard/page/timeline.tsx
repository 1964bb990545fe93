// A job's attempts, newest first, each with the claim beside the evidence.

import { dollars, duration, seconds } from "../../core/util/format.ts";
import { attemptNumber } from "../../dispatch/accounts.ts";
import { factsOf, workMsOf } from "../../dispatch/attempts.ts";
import { findingsOf, otherRemarksOn } from "../../dispatch/findings.ts";
import { describeCauses } from "../../dispatch/follow-up/replies.ts";
import { type Attempt, type AttemptResult, allAttempts, type Job } from "../../dispatch/job.ts";
import { isProven } from "../../verification/verdicts.ts";
import { isFalseClaim } from "../attempts.ts";
import type { Status } from "../types.ts";
import { Badge, Fold, ReasonParagraph } from "./parts.tsx";
import { count, moment, STATUSES } from "./words.ts";

type Verification = NonNullable<AttemptResult["verification"]>;

export function Timeline({ job }: { job: Job }) {
  const all = allAttempts(job);
  const machines = new Set(all.flatMap((attempt) => factsOf(attempt).machine ?? []));
  const now = job.fault ? "paused" : job.unattended ? "stalled" : "working";
  // The attempts that a revision replaced are among the earlier ones, but belong to this follow-up.
  const firstOfJob = Math.max(0, job.earlier.length - (job.revision?.attemptKeys.length ?? 0));
  const views = all.map((attempt) => (
    <AttemptView
      key={attempt.key}
      attempt={attempt}
      number={attemptNumber(job, attempt)}
      unfinished={job.state === "working" && attempt === all.at(-1) ? now : "cancelled"}
      showMachine={machines.size > 1}
    />
  ));
  return (
    <ol class="timeline">
      {job.state === "queued" && <li class="quiet">Queued.</li>}
      {job.state === "waiting" && job.notBefore && <li class="busy">Next attempt: {moment(job.notBefore)}</li>}
      {views.slice(job.earlier.length).reverse()}
      {job.revision && (
        <Start title="Started again, since a maintainer edited, commented or pushed" {...job.revision} />
      )}
      {views.slice(firstOfJob, job.earlier.length).reverse()}
      {job.followUp && <Start title={`Follow-up for ${describeCauses(job.followUp.causes)}`} {...job.followUp} />}
      {!job.followUp && firstOfJob > 0 && <li class="quiet faint">Retried {moment(job.claimedAt)}</li>}
      {views.slice(0, firstOfJob).reverse()}
      {job.earlier.length === 0 && <li class="quiet faint">Claimed {moment(job.claimedAt)}</li>}
    </ol>
  );
}

/** Why the attempts above it began. */
function Start({ title, brief }: { title: string; brief: string }) {
  return (
    <li class="busy">
      <h2>{title}</h2>
      {brief && (
        <Fold summary="What the worker was told">
          <pre>{brief}</pre>
        </Fold>
      )}
    </li>
  );
}

function AttemptView(props: { attempt: Attempt; unfinished: Status; number: number; showMachine: boolean }) {
  const { attempt, number, unfinished, showMachine } = props;
  const { startedAt, result } = attempt;
  const { costUsd, sentBack = 0, model, machine } = factsOf(attempt);
  const ended = result?.end === "judged" ? (result.verification?.verdict ?? "error") : result?.end;
  const status = ended ?? unfinished;
  // The reason for `blocked` is the worker's claim, so it is not shown as a measurement.
  const blockedReason = status === "blocked" ? result?.verification?.reason : undefined;
  const facts = [
    moment(startedAt),
    workMsOf(attempt) > 0 && duration(workMsOf(attempt)),
    costUsd === null ? "cost unknown" : costUsd && dollars(costUsd),
    model,
    showMachine && machine && `on ${machine}`,
    attempt.bigContext && "big-context model",
    attempt.secondTry && "second try",
    attempt.setAside && "set aside",
    attempt.free && "not counted",
  ];
  return (
    <li class={STATUSES[status][1]}>
      <header>
        <h2>Attempt {number}</h2> <Badge status={status} />
        {isFalseClaim(attempt) && <span class="caught">False claim</span>}
        {sentBack > 0 && <span class="caught">{count(sentBack, "earlier claim")} refused: see the transcript</span>}
        <span class="faint">{facts.filter(Boolean).join(" · ")}</span>
      </header>
      {result && !result.claim && !result.verification && <p class="text">{result.reason}</p>}
      {(result?.claim || result?.verification) && (
        <div class="versus">
          <section class="claim">
            <h3>The worker said</h3>
            {blockedReason && blockedReason !== result.claim && <p class="text">{blockedReason}</p>}
            {result.claim && <p class="text">{result.claim}</p>}
            {!result.claim && !blockedReason && <p class="faint">Nothing.</p>}
          </section>
          <section class="evidence">
            <h3>Gaffer measured</h3>
            {result.reason && result.reason !== result.verification?.reason && <p class="text">{result.reason}</p>}
            {result.verification ? (
              <Evidence {...result.verification} {...(blockedReason && { reason: undefined })} />
            ) : (
              <p class="faint">The gate did not run.</p>
            )}
          </section>
        </div>
      )}
    </li>
  );
}

export function Evidence(verification: Verification) {
  const { reason, checks, changed_files, changed_tests = [] } = verification;
  return (
    <>
      <ReasonParagraph text={reason} />
      {findingsOf(verification).map(({ title, items }) => (
        <div key={title} class="finding">
          <h4>{title}</h4>
          <pre>{items.join("\n")}</pre>
        </div>
      ))}
      {checks.map((check) => (
        <Check key={check.command} {...check} />
      ))}
      {changed_tests.length > 0 && !isProven(verification.verdict) && <p>Changed tests: {changed_tests.join(", ")}</p>}
      {otherRemarksOn(verification).map((remark) => (
        <ReasonParagraph key={remark} text={remark} />
      ))}
      <p class="faint">
        {checks.length === 0 && "No check ran. "}
        {count(changed_files.length, "file")} changed.
      </p>
    </>
  );
}

function Check(check: Verification["checks"][number]) {
  const { tests } = check;
  const passed = check.exit_code === 0 && !check.timed_out && !tests?.failed;
  const facts = [
    check.timed_out ? "timed out" : `exit ${check.exit_code}`,
    check.reused ? "not run again" : seconds(check.duration_ms),
    tests && `${tests.passed} passed, ${tests.failed} failed, ${tests.skipped} skipped`,
    check.flaky && "flaky",
    check.failing_before && "failing before this change",
  ];
  const summary = (
    <span>
      <b class={`mark ${passed ? "good" : "bad"}`}>{passed ? "✓" : "✗"}</b> <code>{check.command}</code>{" "}
      <span class="faint">{facts.filter(Boolean).join(" · ")}</span>
    </span>
  );
  if (!check.output) return <p>{summary}</p>;
  return (
    <Fold summary={summary} open>
      <pre>{check.output.trim()}</pre>
    </Fold>
  );
}
