import { dollars, duration } from "../../core/util/format.ts";
import { type Bucket, type Figures, figuresOf, type Period } from "../figures.ts";
import type { Row } from "../types.ts";
import { count, type Tone } from "./words.ts";

const PERIODS: [Period, string][] = [
  ["day", "24 hours"],
  ["month", "30 days"],
];

/** Stacked from the bottom up. */
type Series = [key: keyof Figures, tone: Tone, label: string][];

export function Charts(props: { rows: Row[]; now: number; period: Period; setPeriod(period: Period): void }) {
  const { rows, now, period, setPeriod } = props;
  const { buckets, total } = figuresOf(rows, period, now);
  const format = new Intl.DateTimeFormat(
    undefined,
    period === "day" ? { hour: "numeric" } : { month: "short", day: "numeric" },
  );
  const shared = { buckets, total, format };
  const { verified, passed, unproven, cancelled, claimsFalse, claimsHeld, costUsd, unpriced, workMs, attempts } = total;
  const each = verified > 0 && costUsd > 0 ? `${dollars(costUsd / verified)} per verified issue` : "";
  return (
    <aside class="charts" aria-label="Charts">
      <div class="choices">
        {PERIODS.map(([value, label]) => (
          <button key={value} type="button" aria-pressed={value === period} onClick={() => setPeriod(value)}>
            {label}
          </button>
        ))}
      </div>
      <Chart
        title="Outcomes"
        figure={`${verified} of ${verified + passed + unproven + cancelled}`}
        remark="finished issues verified"
        series={[
          ["verified", "good", "verified"],
          ["passed", "busy", "passed"],
          ["unproven", "doubt", "unproven"],
          ["cancelled", "quiet", "cancelled"],
        ]}
        {...shared}
      />
      <Chart
        title="False claims caught"
        figure={`${claimsFalse} of ${claimsFalse + claimsHeld}`}
        remark="claims of “done” refused"
        series={[
          ["claimsFalse", "bad", "refused"],
          ["claimsHeld", "quiet", "held up"],
        ]}
        {...shared}
      />
      <Chart
        title="Cost"
        figure={dollars(costUsd)}
        remark={unpriced > 0 ? `and ${count(unpriced, "attempt")} of unknown cost` : each}
        series={[["costUsd", "busy", "spent"]]}
        amount={dollars}
        {...shared}
      />
      <Chart
        title="Time at work"
        figure={duration(workMs)}
        remark={attempts > 0 ? `${duration(workMs / attempts)} per attempt` : ""}
        series={[["workMs", "busy", "at work"]]}
        amount={duration}
        {...shared}
      />
    </aside>
  );
}

function Chart(props: {
  title: string;
  figure: string;
  remark: string;
  series: Series;
  buckets: Bucket[];
  total: Figures;
  format: Intl.DateTimeFormat;
  amount?: (value: number) => string;
}) {
  const { title, series, buckets, format, amount = String } = props;
  const sum = (figures: Figures, part = series) => part.reduce((all, [key]) => all + figures[key], 0);
  const say = (figures: Figures) => series.map(([key, , label]) => `${amount(figures[key])} ${label}`).join(", ");
  const peak = Math.max(...buckets.map((bucket) => sum(bucket)));
  const share = (value: number) => value / (peak || 1);
  return (
    <figure class="card chart">
      <figcaption>
        <h2>{title}</h2>
        <strong>{props.figure}</strong> <span class="faint">{props.remark}</span>
      </figcaption>
      <svg viewBox={`0 0 ${buckets.length} 1`} preserveAspectRatio="none" role="img" aria-label={say(props.total)}>
        {buckets.map((bucket, x) => (
          <g key={bucket.start}>
            <title>{`${format.format(bucket.start)}: ${say(bucket)}`}</title>
            <rect class="slot" x={x} width={1} height={1} />
            {series.map(([key, tone], at) => {
              const y = 1 - share(sum(bucket, series.slice(0, at + 1)));
              return <rect key={key} class={tone} x={x + 0.12} width={0.76} y={y} height={share(bucket[key])} />;
            })}
          </g>
        ))}
      </svg>
      <p class="axis faint">
        <span>{format.format(buckets[0]?.start)}</span>
        <span>
          {series.length > 1
            ? series.map(([key, tone, label]) => (
                <span key={key} class={`key ${tone}`}>
                  {label}
                </span>
              ))
            : peak > 0 && `highest ${amount(peak)}`}
        </span>
        <span>now</span>
      </p>
    </figure>
  );
}
