// The part of the feature that every session loads. The pool is loaded with the first child.
import type { Command, Extension, Host } from "../../core/extension.ts";
import { textOf } from "../../core/model/message.ts";
import type { Subagents } from "./subagents.ts";
import { agentTool, sendMessageTool } from "./tools.ts";
import { directorTopic, workerTopic } from "./topics.ts";
import type { SubagentDependencies } from "./types.ts";

const MAX_DEPTH = 3;

export function subagentsExtension(host: Host, dependencies: SubagentDependencies): Extension {
  const { child } = host.identity;
  let subagents: Subagents | undefined;
  let loading: Promise<Subagents> | undefined;
  const load = () =>
    (loading ??= import("./subagents.ts").then(
      async ({ createSubagents }) => (subagents = await createSubagents({ ...dependencies, host })),
    ));

  const agent = agentTool(dependencies.agents, host.model().window, async (input, definition, callId) =>
    (await load()).start(input, definition, callId),
  );
  const mail = sendMessageTool(async (to, text) => (await load()).team.sendAsLead(to, text), true);
  const tools = child ? [agent] : [agent, mail];
  const isDeepest = (child?.depth ?? 0) >= MAX_DEPTH;

  dependencies.services.delegate = async (prompt, { agent: subagent_type, model, signal, ofHook }) => {
    if (ofHook) return (await load()).runForHook(prompt, model, signal);
    // Made as a tool call, so that rules, hooks, the gate and director mode all apply to it.
    const input = { prompt, description: "skill", subagent_type, model, run_in_background: false };
    const { content, isError } = await host.call("Agent", input);
    if (isError) throw new Error(textOf(content));
    return textOf(content);
  };

  dependencies.services.consult = async (label, brief) => (await load()).consult(label, brief);

  const commands = child ? [] : commandsOf(load);
  return {
    name: "delegation",
    system: () => subagents?.director.system(),
    tools: () => [...tools, ...(subagents?.director.tools() ?? [])],
    commands: () => commands,
    hides: (tool) => (isDeepest && tool === agent) || subagents?.director.hides(tool) === true,
    async onStart() {
      if (host.log.entries.some((entry) => workerTopic.read(entry) ?? directorTopic.read(entry))) await load();
    },
    aroundModel: (step, next) => next(subagents?.director.adjust(step) ?? step),
    judge(call) {
      if (!isDeepest || call.tool !== agent) return subagents?.director.judge(call);
      return { decision: "deny", reason: `Agents nest ${MAX_DEPTH} deep at most. Do this part yourself.` };
    },
    afterTool: async (call) => void (await subagents?.pool.checkout.noteParentCall(call)),
    afterBatch: () => subagents?.pool.deliver(),
    afterRun: () => subagents?.pool.notes.afterRun(),
    close: async () => (await loading)?.close(),
  };
}

function commandsOf(load: () => Promise<Subagents>): Command[] {
  return [
    {
      name: "vibe",
      description: "Direct workers instead of editing; /vibe off ends that",
      argumentHint: "[goal|off]",
      // A command with a scope counts as a prompt, so the UserPromptSubmit hooks see the goal.
      scope: "builtin",
      // The current run lasts as long as its workers, and "off" is what stops them.
      joinsRun: (goal) => /^off$/i.test(goal),
      run: async (goal) => (await load()).director.command(goal),
    },
    {
      name: "workers",
      description: "List the workers, subagents and teammates, or show what one changed",
      argumentHint: "[id|label] [restore]",
      instant: true,
      run: async (args) => (await load()).commands.workers(args),
    },
    {
      name: "kill",
      description: "Stop a worker, subagent or teammate, and perhaps discard its changes",
      argumentHint: "<id|label> [discard]",
      instant: true,
      run: async (args) => (await load()).commands.kill(args),
    },
  ];
}
