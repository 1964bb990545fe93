// What fills the window: for /context, and for the error when it cannot be made to fit.

import type { Step } from "../../core/extension.ts";
import { estimateTokens } from "../../core/model/tokens.ts";
import { Halt } from "../../core/run/ending.ts";
import { tokensOfSpec } from "./meter.ts";
import { formatTokens, sum } from "./tokens.ts";
import { COMPACT_AT, type CompactionContext } from "./types.ts";
import type { Item } from "./view.ts";

type Share = [name: string, tokens: number];

const NAMED_IN_ERRORS = 4;
const MESSAGE_NAMES: Record<string, string> = {
  user: "your messages",
  assistant: "replies",
  summary: "summaries",
  context: "reminders to compress",
};

function fixedShares(step: Step): Share[] {
  const parts = step.systemParts ?? [{ name: "all", text: step.system }];
  const tools = step.tools.map((spec): Share => {
    const server = /^mcp__(.+?)__/.exec(spec.name)?.[1];
    return [server ? `tools of MCP server ${server}` : "tool definitions", tokensOfSpec(spec)];
  });
  return [...parts.map(({ name, text }): Share => [`system prompt (${name})`, estimateTokens(text)]), ...tools];
}

function shareOf({ source, tool, tokens }: Item): Share {
  return [tool ? `${tool} results` : (MESSAGE_NAMES[source] ?? source), tokens];
}

function largestFirst(shares: readonly Share[]): Share[] {
  const totals = new Map<string, number>();
  for (const [name, tokens] of shares) totals.set(name, (totals.get(name) ?? 0) + tokens);
  return [...totals].sort((a, b) => b[1] - a[1]);
}

/** `input` is the messages that no compaction can remove. */
export function overflowError(
  { meter }: CompactionContext,
  step: Step,
  input: readonly Item[],
  problem = "The request cannot fit",
): Halt {
  const { window, limit } = meter.read(step);
  const shares = largestFirst([...fixedShares(step), ...input.map(shareOf)]);
  const named = shares.slice(0, NAMED_IN_ERRORS).map(([name, tokens]) => `${name} ${formatTokens(tokens)}`);
  const total = formatTokens(sum(shares.map(([, tokens]) => tokens)));
  return new Halt(
    "overflow",
    `${problem}: ${step.model.id} has a window of ${formatTokens(window)} tokens, ${formatTokens(limit)} of them for ` +
      `input, and about ${total} cannot be compacted. The largest parts: ${named.join(", ")}. ` +
      "Make them smaller, or use a model with a larger window.",
  );
}

/** The rows are estimates, scaled so that they add up to the count. */
export function describeContext({ host, meter, view }: CompactionContext, compacts: boolean): string {
  const step = host.step();
  const { used, window, limit, fixed } = meter.read(step);
  const { items, pinned } = view();
  const pinnedShare: Share[] = pinned ? [["pinned notes", pinned.tokens]] : [];
  const shares = largestFirst([...fixedShares(step), ...items.map(shareOf), ...pinnedShare]);
  const scale = used / Math.max(1, sum(shares.map(([, tokens]) => tokens)));
  const percent = (tokens: number) => `${Math.round((100 * tokens) / window)}%`;
  const row = ([name, tokens]: Share) =>
    `${formatTokens(tokens * scale).padStart(8)} ${percent(tokens * scale).padStart(4)}  ${name}`;
  const gone = sum(items.map(({ block }) => (block ? block.last - block.first + 1 : 0)));
  return [
    `${formatTokens(used)} of ${formatTokens(window)} tokens (${percent(used)}) on ${step.model.id}`,
    ...shares.map(row),
    compacts ? `Compacts at about ${formatTokens(fixed + (limit - fixed) * COMPACT_AT)}.` : "Compaction is off.",
    ...(gone > 0 ? [`Messages that have left the view: ${gone}. The log still has them.`] : []),
  ].join("\n");
}
