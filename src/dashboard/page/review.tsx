// What has happened since the first result: the pull request's last check, its CI, and what started follow-ups.
import { dollars } from "../../core/util/format.ts";
import { commitStatusOf } from "../../dispatch/follow-up/status.ts";
import type { Measurement } from "../../dispatch/follow-up/types.ts";
import { type Job, reviewAfter } from "../../dispatch/job.ts";
import { pastEventsOf } from "../follow-ups.ts";
import { Badge, Fold, Reason, ReasonParagraph } from "./parts.tsx";
import { count, moment } from "./words.ts";

export function Review({ job }: { job: Job }) {
  const { measured, recheck } = job;
  const { redChecks = [], accepted, rounds, spentUsd } = reviewAfter(job);
  const events = pastEventsOf(job);
  if (!measured && !recheck && redChecks.length === 0 && events.length === 0) return null;
  const spent = spentUsd > 0 ? `, for ${dollars(spentUsd)}` : "";
  return (
    <section class="review" aria-label="Since the first result">
      {measured && <LastCheck job={job} measured={measured} />}
      {recheck && (
        <p class="faint">
          Being checked again: <Commits {...recheck} />.
        </p>
      )}
      {accepted && accepted.head === measured?.head && accepted.verdict === measured.verdict && (
        <p>
          <b class="mark good">✓</b> <bdi>{accepted.by}</bdi> has accepted this verdict on this commit.
        </p>
      )}
      {redChecks.length > 0 && <h3>Red CI checks</h3>}
      {redChecks.map((name) => (
        <p key={name}>
          <b class="mark bad">✗</b> <code>{name}</code>
        </p>
      ))}
      {events.length > 0 && (
        <Fold summary={`What Gaffer has acted on${rounds > 0 ? `: ${count(rounds, "follow-up")}${spent}` : ""}`} open>
          <ol class="events">
            {events.map(({ id, what, text }) => (
              <li key={id}>
                <Reason text={what} />
                {text && <p class="text faint">{text}</p>}
              </li>
            ))}
          </ol>
        </Fold>
      )}
    </section>
  );
}

function LastCheck({ job, measured }: { job: Job; measured: Measurement }) {
  const { verdict, brokenByBase, at, reason, evidence } = measured;
  const { state, description } = commitStatusOf(job, measured);
  return (
    <>
      <h3>Last check of the merged tree</h3>
      <p>
        <Badge status={brokenByBase ? "broken" : verdict} /> <Commits {...measured} />{" "}
        <span class="faint">· {moment(at)}</span>
      </p>
      {reason !== job.reason && <ReasonParagraph text={reason} />}
      <p class="faint">
        Commit status: {state} · {description}
      </p>
      {evidence && (
        <Fold summary="What it found" open={verdict === "failed"}>
          <pre>{evidence}</pre>
        </Fold>
      )}
    </>
  );
}

function Commits({ head, base }: { head: string; base: string }) {
  return (
    <>
      <code>{head.slice(0, 8)}</code> with the base at <code>{base.slice(0, 8)}</code>
    </>
  );
}
