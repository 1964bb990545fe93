// Plan mode's conversation: entering, proposing and approval. The permissions feature does the refusing.
import * as z from "zod";
import type { Command, Extension, Host, Step } from "../../core/extension.ts";
import { type Entry, fold } from "../../core/log/log.ts";
import { callsOf } from "../../core/model/message.ts";
import { modeOf, modeTopic, type PermissionMode } from "../../core/tools/permission-mode.ts";
import { defineTool, specOf, type Tool, type ToolOutput } from "../../core/tools/tool.ts";

const EXIT = "ExitPlanMode";
const HOW_TO_PLAN = `Plan mode is on. Read and search, but change nothing. When you know what to do, call ${EXIT} with what will change, in which files, and how it will be checked. A mere question needs no plan.`;
const HOW_TO_HELP = "Plan mode is on. Read and search, but change nothing, and report what you find.";

export function planMode(host: Host): Extension {
  const { log, inbox, identity } = host;
  const mode = modeOf(log);
  // Approval restores only a mode that was in force since the session was opened, never a bypass from before a resume.
  const opened = Math.max(0, log.entries.findLastIndex(modeTopic.read));
  /** Whether the model has been told since plan mode last began. */
  let reminded = false;
  let withdraw: (() => void) | undefined;

  function remind(): void {
    withdraw?.();
    reminded = mode() === "plan";
    const content = identity.child ? HOW_TO_HELP : HOW_TO_PLAN;
    if (reminded) withdraw = inbox.push({ source: "plan", content, passive: true });
  }

  function enter(): string {
    if (mode() !== "plan") log.append(modeTopic.note("plan"));
    reminded = true;
    return HOW_TO_PLAN;
  }

  async function propose(plan: string): Promise<string | ToolOutput> {
    if (mode() !== "plan") throw new Error("Plan mode is not on, so there is nothing to approve. Go on with the task.");
    if (!host.attended) return { content: "No one is here to approve the plan, so it is the result.", final: true };
    const { allow, reason, remember } = await host.ask({ kind: "plan", plan });
    const feedback = reason ? ` The user says: ${reason}` : "";
    if (!allow) {
      const next = reason ? `Revise the plan, and call ${EXIT} again.` : "Ask what should be different.";
      return { content: `The plan is not approved, and plan mode is still on. ${next}${feedback}`, isError: true };
    }
    // The user may have chosen a mode while the question was open.
    if (mode() === "plan") log.append(modeTopic.note(modeAfterPlan(log.entries.slice(opened), remember === true)));
    return `The plan is approved, and the mode is now ${mode()}. Carry it out.${feedback}`;
  }

  const command: Command = {
    name: "plan",
    description: "Plan first, and change nothing until the plan is approved",
    argumentHint: "[task]",
    run(task) {
      enter();
      if (!task) return "Plan mode is on: nothing is changed until you approve a plan.";
      remind();
      inbox.push({ source: "user", content: task });
      return undefined;
    },
  };
  const tools = identity.child ? [] : planTools(enter, propose);
  const hasPlanned = fold(log, false, (has, entry) => has || modeTopic.read(entry) === "plan");

  /** The tool stays loaded after plan mode ends, since each change to the list of tools resets the provider's cache. */
  function withExitTool(step: Step): Step {
    if (!hasPlanned() || step.tools.some(({ name }) => name === EXIT)) return step;
    const tool = host.tools().find(({ name }) => name === EXIT);
    return tool ? { ...step, tools: [...step.tools, specOf(tool)] } : step;
  }

  return {
    name: "plan",
    tools: () => tools,
    commands: () => (identity.child ? [] : [command]),
    // Said with each prompt, as an earlier reminder may have been compacted away.
    onPrompt(prompt) {
      if (!prompt.command?.instant && prompt.command !== command) remind();
      return undefined;
    },
    afterBatch() {
      if (reminded !== (mode() === "plan")) remind();
    },
    async aroundModel(step, next) {
      const reply = await next(withExitTool(step));
      const calls = callsOf(reply);
      const plan = calls.find((call) => call.name === EXIT)?.input.plan;
      if (host.attended || mode() !== "plan" || typeof plan !== "string") return reply;
      // Unattended, the plan is the run's result, which is the last reply's text. The log keeps the original reply.
      return { ...reply, content: [{ type: "text", text: plan }, ...calls] };
    },
  };
}

function planTools(enter: () => string, propose: (plan: string) => Promise<string | ToolOutput>): Tool[] {
  return [
    defineTool({
      name: "EnterPlanMode",
      description: "Stop editing and plan first, when a large or unclear change needs the user's approval.",
      schema: z.object({}),
      effect: "session",
      neverWrites: true,
      deferred: true,
      run: enter,
    }),
    defineTool({
      name: EXIT,
      display: { hidesTitle: true },
      description: "In plan mode, give the user your plan to approve.",
      schema: z.object({ plan: z.string().trim().min(1).describe("The whole plan, in Markdown") }),
      effect: "session",
      neverWrites: true,
      deferred: true,
      run: ({ plan }) => propose(plan),
    }),
  ];
}

/** The mode from before planning, or acceptEdits if the user asks for it and that allows more. */
function modeAfterPlan(entries: readonly Entry[], acceptEdits: boolean): PermissionMode {
  const before = entries.map(modeTopic.read).findLast((mode) => mode && mode !== "plan") ?? "default";
  return acceptEdits && before !== "bypassPermissions" && before !== "auto" ? "acceptEdits" : before;
}
