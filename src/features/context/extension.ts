import * as z from "zod";
import type { Command, ExtensionFactory, Step } from "../../core/extension.ts";
import { defineTool, type Tool } from "../../core/tools/tool.ts";
import { createAutoCompactor } from "./auto-compact.ts";
import { createMeter, outputAllowance } from "./meter.ts";
import { formatTokens } from "./tokens.ts";
import { contextUsageTopic } from "./topics.ts";
import type { CompactionContext, ContextStrategy } from "./types.ts";
import { foldView, messagesOf } from "./view.ts";

interface ContextExtensionOptions {
  strategy: "summary" | "archive" | ContextStrategy;
  compacts: boolean;
  services: CompactionContext["services"];
}

/** Keeps every request within the window. It has to be the innermost extension. */
export async function contextExtension({
  strategy,
  compacts,
  services,
}: ContextExtensionOptions): Promise<ExtensionFactory> {
  const createArchive = compacts && strategy === "archive" ? (await import("./archive.ts")).createArchive : undefined;
  return (host) => {
    const view = foldView(host.log);
    const own = typeof strategy === "object" ? strategy : undefined;
    const context: CompactionContext = { host, services, view, meter: createMeter(host, view), strategy: own };
    const archive = createArchive?.(context);
    const compactor = createAutoCompactor(context, compacts);
    const recall = recallTool(context);
    const tools = archive ? [recall, archive.tool] : [recall];
    const commands = [contextCommand(context, compacts), ...(compacts ? [compactCommand(context)] : [])];

    function announceUsage(step: Step): void {
      const { used, window } = context.meter.read(step);
      host.emit(contextUsageTopic.note({ tokens: used, window }));
    }

    return {
      name: "context",
      system: () => archive?.system,
      tools: () => tools,
      commands: () => commands,
      hides: (tool) => tool === recall && !archive && view().rewrites === 0,
      afterBatch: archive?.nudge,
      onPrompt({ command }) {
        if (!command) archive?.nudge();
        return undefined;
      },
      async aroundModel(asked, next) {
        const { rewrites } = view();
        let step = asked;
        const reply = await compactor.send(asked, () => {
          if (rewrites === 0 && view().rewrites > 0) step = withRecall(asked, host.step());
          const messages = messagesOf(view(), step.messages, archive !== undefined);
          // `systemParts` is only for /context. A model that serialises its whole request would send the prompt twice.
          const { systemParts: _, ...request } = step;
          return next({ ...request, messages, ...outputAllowance(step, context.meter.read(step)) });
        });
        announceUsage(step);
        return reply;
      },
      onStart() {
        // The last count in a resumed log leaves out the reply to it, and any compaction since.
        if (host.attended && view().items.length > 0) announceUsage(host.step());
      },
      afterRewind: () => announceUsage(host.step()),
      onEnd() {
        compactor.runEnded();
        return undefined;
      },
    };
  };
}

/** Recall is hidden until the first compaction. This adds it to the request that caused that compaction. */
function withRecall(step: Step, fresh: Step): Step {
  const at = fresh.tools.findIndex((spec) => spec.name === "Recall");
  const spec = fresh.tools[at];
  if (!spec || step.tools.some(({ name }) => name === spec.name)) return step;
  const earlier = new Set(fresh.tools.slice(0, at).map(({ name }) => name));
  const index = step.tools.filter(({ name }) => earlier.has(name)).length;
  return { ...step, tools: step.tools.toSpliced(index, 0, spec) };
}

function recallTool(context: CompactionContext): Tool {
  return defineTool({
    name: "Recall",
    description:
      "Gets the original text of this session's messages, also those that were cleared or summarised. " +
      "query finds messages with all its words; ref reads m12 or m12-m20; offset goes on from an earlier answer.",
    schema: z.object({
      query: z.string().max(500).optional(),
      ref: z.string().optional(),
      offset: z.int().min(0).optional(),
    }),
    effect: "session",
    neverWrites: true,
    servesHarness: true,
    concurrent: true,
    run: async (input) => ({ content: (await import("./recall.ts")).recall(context, input) }),
  });
}

function contextCommand(context: CompactionContext, compacts: boolean): Command {
  return {
    name: "context",
    description: "Show what fills the context window",
    instant: true,
    run: async () => (await import("./breakdown.ts")).describeContext(context, compacts),
  };
}

function compactCommand(context: CompactionContext): Command {
  return {
    name: "compact",
    description: "Replace the conversation so far with a summary",
    argumentHint: "[focus]",
    async run(focus) {
      const { compact } = await import("./compact.ts");
      const step = context.host.step();
      const tokens = () => formatTokens(context.meter.read(step).used);
      const before = tokens();
      const { changed, postponedBecause } = await compact(context, step, {
        trigger: "manual",
        urgent: false,
        focus: focus || undefined,
      });
      if (changed) return `Compacted from ${before} to ${tokens()} tokens.`;
      return postponedBecause
        ? `Nothing was compacted, because ${postponedBecause}`
        : "There is nothing to compact yet.";
    },
  };
}
