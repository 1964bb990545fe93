import { Fragment } from "preact";
import { allAttempts, type Job } from "../../dispatch/job.ts";
import type { ChangedFile, Changes, Patch } from "../../dispatch/traces/types.ts";
import type { Hunk } from "../../sdk/index.ts";
import { untestedLines } from "../untested-lines.ts";
import { Fold, Loaded, useShowMore } from "./parts.tsx";
import { issuePath, useRemote } from "./remote.ts";
import { count } from "./words.ts";

/** The first files are open from the start, unless they are long. */
const OPEN_FILES = 8;
const OPEN_LINES = 400;

export function Diff({ job, version }: { job: Job; version: string }) {
  const { id } = job.issue;
  const remote = useRemote<Changes>(`${issuePath(id)}/changes`, version);
  return (
    <Loaded remote={remote}>
      {({ base, commit, files, movedTo }) => (
        <>
          <p class="faint">
            {count(files.length, "file")} changed from <code>{base.slice(0, 8)}</code> to{" "}
            <code>{commit.slice(0, 8)}</code>
          </p>
          {movedTo && (
            <p class="notice doubt">
              The branch has moved on to <code>{movedTo.slice(0, 8)}</code>. What was committed since is not shown.
            </p>
          )}
          <Files key={commit} id={id} files={files} untested={untestedAt(job, commit)} />
        </>
      )}
    </Loaded>
  );
}

/** Lines are counted in the commit that was judged, so they say nothing of another. */
function untestedAt(job: Job, commit: string): Hunk[] {
  const judged = allAttempts(job).findLast(({ result }) => result?.commit === commit && result.verification);
  return judged?.result?.verification?.untested ?? [];
}

function Files({ id, files, untested }: { id: string; files: ChangedFile[]; untested: Hunk[] }) {
  const untestedIn = (path: string) => untested.filter(({ file }) => file === path);
  const [shown, more] = useShowMore(files, 100);
  return (
    <>
      {shown.map(({ path, from, added, removed }, at) => (
        <Fold
          key={path}
          class="file"
          open={at < OPEN_FILES && added !== null && added + (removed ?? 0) <= OPEN_LINES}
          summary={
            <>
              <code>{from ? `${from} → ${path}` : path}</code>
              {added === null && <span class="faint">binary</span>}
              {!!added && <span class="mark good">+{added}</span>}
              {!!removed && <span class="mark bad">−{removed}</span>}
              {untestedIn(path).length > 0 && <span class="mark doubt">{untestedIn(path).length} untested</span>}
            </>
          }
        >
          <Lines
            path={`${issuePath(id)}/patch?${new URLSearchParams({ path, ...(from && { from }) })}`}
            untested={untestedIn(path)}
          />
        </Fold>
      ))}
      {more}
    </>
  );
}

const TONES: Record<string, string> = { "+": "good", "-": "bad", "@": "quiet" };

function Lines({ path, untested }: { path: string; untested: Hunk[] }) {
  return (
    <Loaded remote={useRemote<Patch>(path)}>
      {({ patch }) => <MarkedLines lines={linesOf(patch)} untested={untested} />}
    </Loaded>
  );
}

function MarkedLines({ lines, untested }: { lines: string[]; untested: Hunk[] }) {
  const marked = untestedLines(lines, untested);
  return (
    <pre class="patch">
      {lines.map((line, at) => (
        <Fragment key={at}>
          {marked.has(at) && !marked.has(at - 1) && <b class="untested doubt">No test notices this change</b>}
          <span class={`${TONES[line.charAt(0)] ?? ""}${marked.has(at) ? " untested" : ""}`}>{`${line}\n`}</span>
        </Fragment>
      ))}
    </pre>
  );
}

/** The file's name is shown already. A character that could reorder the code on screen is spelled out. */
function linesOf(patch: string): string[] {
  const spelled = (mark: string) => `<U+${mark.charCodeAt(0).toString(16).toUpperCase()}>`;
  const lines = patch.replace(/[\u202a-\u202e\u2066-\u2069]/g, spelled).split("\n");
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  return lines.filter((line, at) => (firstHunk >= 0 && at >= firstHunk) || !/^(diff|index|---|\+\+\+) /.test(line));
}
