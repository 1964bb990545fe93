// What every change to the view goes through: events, hooks and the log.

import type { Step } from "../../core/extension.ts";
import { viewCutTopic } from "../../core/log/conversation.ts";
import { type Block, compactionTopic, contextUsageTopic, type Rewrite, rewriteTopic, type Trigger } from "./topics.ts";
import type { CompactionContext } from "./types.ts";
import type { Item } from "./view.ts";

const hookTrigger = (trigger: Trigger) => (trigger === "manual" ? "manual" : "auto");

/** The block in which `summary` stands for these items. */
export function blockOf(items: readonly Item[], summary: string): Block {
  const tier = 1 + Math.max(0, ...items.flatMap((item) => item.block?.tier ?? []));
  return { first: items[0]?.first ?? 0, last: items.at(-1)?.last ?? 0, tier, summary };
}

export function firePreCompact({ services }: CompactionContext, trigger: Trigger, focus?: string) {
  const fields = { trigger: hookTrigger(trigger), custom_instructions: focus ?? null };
  return services.fireHook("PreCompact", fields, fields.trigger);
}

/** Logs the rewrite that `prepare` returns, if any, and says whether there was one. */
export async function applyRewrite(
  { host, services, meter }: CompactionContext,
  step: Step,
  trigger: Trigger,
  prepare: () => Rewrite | Promise<Rewrite | undefined>,
): Promise<boolean> {
  const tokensBefore = meter.read(step).used;
  host.emit(compactionTopic.note({ phase: "started", trigger, tokensBefore }));
  let rewrite: Rewrite | undefined;
  try {
    rewrite = await prepare();
    if (!rewrite) return false;
    // The cut is logged first. If the process is killed in between, features merely show something a second time.
    host.log.append(viewCutTopic.note({}));
    host.log.append(rewriteTopic.note(rewrite));
  } finally {
    const { used, window } = meter.read(step);
    host.emit(
      compactionTopic.note({ phase: "ended", trigger, tokensBefore, tokensAfter: used, method: rewrite?.method }),
    );
    host.emit(contextUsageTopic.note({ tokens: used, window }));
  }
  if (rewrite.blocks.length === 0) return true;
  const summary = rewrite.blocks.map((block) => block.summary).join("\n\n");
  if (!host.identity.child) {
    await services.fireHook("SessionStart", { source: "compact", model: step.model.id }, "compact");
  }
  const fields = { trigger: hookTrigger(trigger), compact_summary: summary };
  await services.fireHook("PostCompact", fields, fields.trigger);
  return true;
}
