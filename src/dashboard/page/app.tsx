import { useEffect, useState } from "preact/hooks";
import type { Pause } from "../../dispatch/pause.ts";
import type { Period } from "../figures.ts";
import type { Overview } from "../types.ts";
import { Board } from "./board.tsx";
import { Charts } from "./charts.tsx";
import { IssueView } from "./issue.tsx";
import { showBoard, useKeys, useOpenIssue } from "./navigation.ts";
import { useOverview } from "./remote.ts";
import { Theme } from "./theme.tsx";
import { count, moment } from "./words.ts";

const CLOCK_MS = 20_000;

export function App() {
  const { data, error: unanswered } = useOverview();
  const error = unanswered ?? data?.outage;
  const openId = useOpenIssue();
  const [filter, setFilter] = useState("");
  const [period, setPeriod] = useState<Period>("day");
  const [, tick] = useState(0);
  useKeys();
  useEffect(() => void setInterval(() => tick(Date.now()), CLOCK_MS), []);
  const needed = data?.rows.filter((row) => row.group === "attention").length;
  useEffect(() => {
    if (data) document.title = `${needed ? `(${needed}) ` : ""}${data.project} · Gaffer`;
  }, [needed, data?.project]);

  const now = Date.now();
  const open = data?.rows.find((row) => row.id === openId);
  return (
    <>
      <header class="top">
        <strong>Gaffer</strong>
        <span class="project">{data?.project}</span>
        <span class={`pulse ${error ? "bad" : "good"}`}>
          <span>{error ? "Not live" : data && "Live"}</span>
        </span>
        <input
          type="search"
          aria-label="Filter issues"
          placeholder="Filter issues  /"
          onInput={(event) => {
            setFilter(event.currentTarget.value);
            showBoard();
          }}
        />
        <Theme />
      </header>
      <div class="notices" role="status">
        {error && <p class="notice bad">{error}</p>}
        {data?.pause && <PauseNotice {...data.pause} />}
        {data?.lacksDispatcher && (
          <p class="notice quiet">
            No dispatcher is running, so nothing starts and no pull request is followed. Start one with{" "}
            <code>gaffer dispatch</code>.
          </p>
        )}
        {data?.warnings.map((warning) => (
          <p key={warning} class="notice doubt">
            {warning}
          </p>
        ))}
      </div>
      {data?.rows.length === 0 && <Empty />}
      {data && data.rows.length > 0 && (
        <main class={openId ? "split" : "whole"}>
          <div class="board">
            {!openId && <Headline overview={data} />}
            <Board rows={data.rows} filter={filter} openId={openId} now={now} />
          </div>
          {openId ? (
            <IssueView key={openId} id={openId} row={open} />
          ) : (
            <Charts rows={data.rows} now={now} period={period} setPeriod={setPeriod} />
          )}
        </main>
      )}
    </>
  );
}

function PauseNotice({ cause, until, why }: Pause) {
  if (cause === "fault") return <p class="notice bad text">Paused until this is mended: {why}</p>;
  return <p class="notice doubt">{`Paused until ${moment(until)}: ${why}.`}</p>;
}

function Headline({ overview }: { overview: Overview }) {
  const [attention = 0, review, active, next] = ["attention", "review", "active", "next"].map(
    (group) => overview.rows.filter((row) => row.group === group).length,
  );
  const rest = [review && `${review} ready to review`, active && `${active} in progress`, next && `${next} up next`];
  const calm = overview.pause ? "The board is paused" : "Nothing is stuck";
  return (
    <div class="headline">
      <h1>{attention ? `${count(attention, "issue")} ${attention === 1 ? "needs" : "need"} you` : calm}</h1>
      <p class="faint">{rest.filter(Boolean).join(" · ")}</p>
    </div>
  );
}

function Empty() {
  return (
    <main class="empty">
      <h1>No issues yet</h1>
      <p>Hand over some work from this repository. It shows up here as it starts, with no need to reload.</p>
      <dl>
        <dt>One task</dt>
        <dd>gaffer run "Fix the failing test"</dd>
        <dt>A folder of Markdown issues</dt>
        <dd>gaffer dispatch --board issues</dd>
        <dt>GitHub issues with the label “gaffer”</dt>
        <dd>gaffer dispatch --github owner/repo</dd>
      </dl>
      <p class="faint">
        If the work runs on Temporal, start this page with <code>--engine temporal</code>.
      </p>
    </main>
  );
}
