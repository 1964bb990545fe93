import { ago, dollars, withCommas } from "../../core/util/format.ts";
import type { Group, Row } from "../types.ts";
import { linkTo } from "./navigation.ts";
import { Badge, ExternalLink, Reason, useShowMore } from "./parts.tsx";
import { count, moment, STATUSES } from "./words.ts";

/** In the order shown, each with how many rows it starts with. */
const GROUPS: [Group, title: string, atFirst: number][] = [
  ["attention", "Needs you", 25],
  ["active", "In progress", 25],
  ["review", "Ready to review", 25],
  ["next", "Up next", 10],
  ["settled", "Merged, closed or cancelled", 5],
];

interface View {
  rows: Row[];
  openId?: string;
  now: number;
}

export function Board({ rows, filter, ...view }: View & { filter: string }) {
  const plain = (text: string) => text.normalize("NFC").toLowerCase();
  const words = plain(filter).split(/\s+/).filter(Boolean);
  const matches = (row: Row) => {
    const { id, title, status, outcome, note } = row;
    const statuses = (outcome ? [status, outcome] : [status]).flatMap((one) => [one, STATUSES[one]?.[0]]);
    const text = plain([`#${id}`, title, ...statuses, note, falseClaimsOf(row)].join(" "));
    return words.every((word) => text.includes(word));
  };
  const found = words.length > 0 ? rows.filter(matches) : rows;
  return (
    <>
      {found.length === 0 && <p class="notice quiet">No issue matches “{filter}”.</p>}
      {GROUPS.map(([group, title, atFirst]) => (
        <Section
          key={group}
          title={title}
          atFirst={atFirst}
          rows={found.filter((row) => row.group === group)}
          {...view}
        />
      ))}
      <p class="keys faint">
        <kbd>j</kbd> <kbd>k</kbd> move · <kbd>Enter</kbd> open · <kbd>Esc</kbd> close · <kbd>/</kbd> filter
      </p>
    </>
  );
}

function Section({ title, atFirst, rows, openId, now }: View & { title: string; atFirst: number }) {
  const [shown, more] = useShowMore(rows, Math.max(atFirst, rows.findIndex(({ id }) => id === openId) + 1));
  if (rows.length === 0) return null;
  return (
    <section aria-label={title}>
      <h2>
        {title} <span class="faint">{withCommas(rows.length)}</span>
      </h2>
      <ul class="card">
        {shown.map((row) => (
          <Line key={row.id} row={row} open={row.id === openId} now={now} />
        ))}
      </ul>
      {more}
    </section>
  );
}

function falseClaimsOf({ tallies }: Row): string {
  const caught = tallies.reduce((sum, attempt) => sum + attempt.refused, 0);
  return caught > 0 ? `${count(caught, "false claim")} caught` : "";
}

function Line({ row, open, now }: { row: Row; open: boolean; now: number }) {
  const { id, title, status, note, since, until, costUsd } = row;
  const caught = falseClaimsOf(row);
  return (
    <li class="row">
      <a href={linkTo(id)} aria-current={open}>
        <Badge status={status} />
        <bdi class="title" title={title}>
          {title || id}
        </bdi>
        <span class="note faint">
          <bdi class="id">#{id}</bdi>
          {until !== undefined && until > now && `Next attempt ${moment(until)}. `}
          <Reason text={note} />
          {caught && <span class="aside">{caught}</span>}
        </span>
        <span class="when faint">{since !== undefined && ago(since, now)}</span>
        <span class="cost faint">{costUsd !== 0 && dollars(costUsd)}</span>
      </a>
      <ExternalLink url={row.pullUrl}>
        <abbr title="Pull request">PR</abbr>
      </ExternalLink>
    </li>
  );
}
