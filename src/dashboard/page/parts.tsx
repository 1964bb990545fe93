// The small pieces that every view uses.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { withCommas } from "../../core/util/format.ts";
import type { Absent } from "../../dispatch/traces/types.ts";
import type { Remote } from "./remote.ts";
import { STATUSES } from "./words.ts";

export function Badge({ status }: { status: keyof typeof STATUSES }) {
  const [label, tone] = STATUSES[status] ?? [status, "quiet"];
  return <span class={`badge ${tone}`}>{label}</span>;
}

/** Shows text between backticks as code. No other Markdown is rendered. */
export function Reason({ text }: { text: string }) {
  return <>{text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part))}</>;
}

/** A paragraph of such text, or nothing if there is none. */
export function ReasonParagraph({ text }: { text?: string }) {
  return text ? (
    <p class="text">
      <Reason text={text} />
    </p>
  ) : null;
}

/** Addresses come from a forge, so only web addresses become links. */
export function ExternalLink({ url, children }: { url?: string; children: ComponentChildren }) {
  if (!url || !/^https?:\/\//i.test(url)) return null;
  return (
    <a class="button" href={url} target="_blank" rel="noopener noreferrer">
      {children} <span aria-hidden="true">↗</span>
    </a>
  );
}

/** Shows an answer once it is there, or else why it is not. */
export function Loaded<Data extends object>(props: {
  remote: Remote<Data | (Absent & { invalid?: boolean })>;
  children: (data: Exclude<Data, Absent>) => ComponentChildren;
}) {
  const { data, error } = props.remote;
  if (error) return <p class="notice bad">{error}</p>;
  if (!data) return <p class="faint loading">Loading…</p>;
  if ("absent" in data) return <p class={`notice ${data.invalid ? "bad" : "quiet"}`}>{data.absent}</p>;
  return <>{props.children(data as Exclude<Data, Absent>)}</>;
}

/** What is folded away is not rendered, and so not fetched. */
export function Fold(props: {
  summary: ComponentChildren;
  class?: string;
  open?: boolean;
  children: ComponentChildren;
}) {
  const [open, setOpen] = useState(props.open ?? false);
  return (
    <details class={props.class} open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{props.summary}</summary>
      {open && props.children}
    </details>
  );
}

const MORE = 200;

/** A long list is rendered a part at a time. What has been shown stays, also if `atLeast` falls. */
export function useShowMore<Item>(items: readonly Item[], atLeast: number): [Item[], ComponentChildren] {
  const [asked, setLimit] = useState(atLeast);
  const limit = Math.max(asked, atLeast);
  useLayoutEffect(() => setLimit(limit), [limit]);
  const left = items.length - limit;
  const more = left > 0 && (
    <button type="button" class="more" onClick={() => setLimit(limit + MORE)}>
      {left > MORE ? `Show ${MORE} more of ${withCommas(left)}` : `Show ${left} more`}
    </button>
  );
  return [items.slice(0, limit), more];
}
