// Director mode: the session can only read, and changes the repository through workers.

import type { Step } from "../../core/extension.ts";
import { notesOf } from "../../core/log/topic.ts";
import type { Model } from "../../core/model/model.ts";
import type { Call, PermissionDecision } from "../../core/tools/call.ts";
import { specOf, type Tool } from "../../core/tools/tool.ts";
import { createDirectorTools, MAX_WORKERS } from "./director-tools.ts";
import type { Pool } from "./pool.ts";
import { directorTopic, type Tier } from "./topics.ts";
import type { SubagentContext } from "./types.ts";

const DELEGATE = "Give the work to vibe_spawn.";
const ADVICE_FOR: Record<string, string> = {
  TaskOutput: "Use vibe_wait.",
  TaskStop: "Use vibe_kill.",
  SendMessage: "Use vibe_send.",
};

const PROMPT = `# Director mode
You direct, and workers edit. You can read and search, but not edit or run commands: the repository changes only through vibe_spawn.

- Read enough to split the goal into briefs that touch different files. Spawn them in one reply, ${MAX_WORKERS} at most. Work that needs another's result waits for it.
- A worker has never seen this conversation, so its brief is all that it knows. Name the files, the exact change with any names and types, the commands to run, and what done means. "Now do the others" means nothing to it.
- Tier fast is for mechanical work that is spelt out. Tier good is for design, judgement and review. Often several fast workers edit, and then one good worker reviews what they did together.
- Results come by themselves. With nothing else to do, end your turn, and you are woken. Use vibe_wait only when you cannot go on without one answer.
- A worker's report is a claim. Compare it with the measured part of its result, then read the files that changed. After a wave of edits, lsp with action "diagnostics" and file "*" is the quickest check.
- Send a small correction to a finished worker with vibe_send. If one has lost its way, vibe_kill it and spawn another with a better brief: that is cheaper than arguing.
- When no worker runs and you end your turn, the run ends, and the harness runs any checks over the combined result. Report only what you read or the harness measured.`;

export function createDirector(context: SubagentContext, pool: Pool) {
  const { host } = context;
  let on: { directorTools: Tool[]; models: Record<Tier, Model> } | undefined;
  const isKept = (tool: Tool) =>
    (tool.neverWrites && (tool.effect === "read" || tool.effect === "session")) ||
    on?.directorTools.includes(tool) === true;
  // A resumed session starts with the mode off, even if it was killed while the mode was on.
  if (notesOf(directorTopic, host.log.entries).at(-1)?.on) logOff();

  function logOff() {
    host.log.append(directorTopic.note({ on: false }));
  }

  async function enter(): Promise<string> {
    const models = { fast: await context.resolveModel("fast"), good: await context.resolveModel("good") };
    on = { models, directorTools: createDirectorTools(pool, models) };
    const fast = models.fast.id;
    const good = models.good.id;
    host.log.append(directorTopic.note({ on: true, models: { fast, good } }));
    return `Director mode is on. Workers: fast is ${fast}, good is ${good}.`;
  }

  async function leave(): Promise<string> {
    if (!on) return "Director mode is not on.";
    await pool.stopAll("director mode ended", ({ spec }) => spec.kind === "worker");
    pool.deliver(true);
    on = undefined;
    logOff();
    const content = "Director mode is off, and its workers are stopped. You have your own tools again.";
    host.inbox.push({ source: "director", content, passive: true });
    return "Director mode is off.";
  }

  return {
    async command(goal: string): Promise<string | undefined> {
      if (/^off$/i.test(goal)) return leave();
      const text = on && goal ? undefined : await enter();
      if (goal) host.inbox.push({ source: "user", content: goal });
      return text;
    },
    system: () => on && PROMPT,
    tools: () => on?.directorTools ?? [],
    hides: (tool: Tool) => on !== undefined && !isKept(tool),
    /** Reading is all that a director does, so it is shown the deferred reading tools at once. */
    adjust(step: Step): Step {
      if (!on) return step;
      const deferred = host.tools().filter((tool) => tool.deferred && tool.neverWrites && tool.effect === "read");
      return { ...step, tools: [...step.tools, ...deferred.map(specOf)] };
    },
    /** A hypothetical call passes: it is the harness asking, for example whether the gate may run a check. */
    judge({ tool, name, effect, hypothetical }: Call): PermissionDecision | undefined {
      if (!on || hypothetical || (isKept(tool) && (effect === "read" || effect === "session"))) return undefined;
      return { decision: "deny", reason: `In director mode you cannot use ${name}. ${ADVICE_FOR[name] ?? DELEGATE}` };
    },
    close() {
      if (on) logOff();
    },
  };
}
