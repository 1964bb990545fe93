// One pool, and the three ways to use it: subagents, teammates and a director's workers.

import { messageOf } from "../../core/errors.ts";
import { toContent } from "../../core/model/message.ts";
import { type Model, ofSameProvider } from "../../core/model/model.ts";
import type { ToolOutput } from "../../core/tools/tool.ts";
import { oneLine } from "../../core/util/text.ts";
import { userCommands } from "./commands.ts";
import { HOOK_AGENT, READER } from "./definitions.ts";
import { createDirector } from "./director.ts";
import type { AgentDefinition } from "./load-agents.ts";
import { createPool } from "./pool.ts";
import { type ChildOutcome, reportOf } from "./report.ts";
import { createTeam } from "./team.ts";
import type { AgentInput } from "./tools.ts";
import type { ChildSpec, SubagentContext } from "./types.ts";

export type Subagents = Awaited<ReturnType<typeof createSubagents>>;

export async function createSubagents(context: SubagentContext) {
  const pool = createPool(context);
  const team = await createTeam(context, pool);
  const director = createDirector(context, pool);
  context.services.children = {
    output: async (id, waitMs, signal) => (pool.children.has(id) ? pool.awaitResult(id, waitMs, signal) : undefined),
    stop: async (id) => (pool.children.has(id) ? pool.killAndReport(id) : undefined),
    isAtWork: pool.isAtWork,
    waitForResults: pool.waitForResults,
    endRun: pool.endRun,
  };

  async function start(input: AgentInput, definition: AgentDefinition, callId: string): Promise<ToolOutput> {
    const { prompt, name } = input;
    const model = await modelFor(context, input.model || definition.model || context.defaultModel, !input.model);
    const label = oneLine(input.description || definition.name, 60);
    const spec = { label, callId, definition, model, isolated: input.isolation === "worktree" };
    if (name) return team.startTeammate({ ...spec, id: name, kind: "teammate" }, prompt);

    const { run_in_background: background } = input;
    const id = pool.nextId("a");
    const child = pool.add({ ...spec, id, kind: "subagent" }, background ? pool.hold : undefined);
    const turn = child.run(prompt);
    const about = { agentId: id, agentType: definition.name, resolvedModel: model.id, prompt };
    if (!background) return answerOf(await turn, about);
    return {
      content: `Started ${id} in the background. Its result comes by itself, also after you end your turn. TaskStop ends it.`,
      data: { ...about, isAsync: true, status: "async_launched", outputFile: child.status().logPath },
    };
  }

  async function runForHook(brief: string, modelName: string | undefined, signal: AbortSignal | undefined) {
    const model = await modelFor(context, modelName, true);
    const spec: ChildSpec = { id: pool.nextId("h"), kind: "hook", label: "hook", definition: HOOK_AGENT, model };
    return claimOf(await pool.runHookAgent(spec, brief, signal));
  }

  async function consult(label: string, { text, until }: { text: string; until?: AbortSignal }) {
    const model = await modelFor(context, "inherit", true);
    (until ?? context.host.workSignal).throwIfAborted();
    const child = pool.add({ id: pool.nextId("a"), kind: "subagent", label, definition: READER, model, until });
    return claimOf(await child.run(text));
  }

  return {
    consult,
    pool,
    team,
    director,
    start,
    runForHook,
    commands: userCommands(context, pool),
    close: () => pool.close().finally(director.close),
  };
}

/** `data` has the fields that Claude Code gives its hooks. */
function answerOf(outcome: ChildOutcome, about: object): ToolOutput {
  const { status, claim, problem, evidence, usage, calls } = outcome;
  const totalTokens = Object.values(usage).reduce((sum, tokens) => sum + tokens, 0);
  const totals = { totalDurationMs: (status.endedAt ?? 0) - status.startedAt, totalTokens, totalToolUseCount: calls };
  const ending = { status: status.state === "done" ? "completed" : status.state, problem };
  return {
    content: reportOf(outcome),
    isError: problem !== undefined,
    data: { ...about, ...ending, content: toContent(claim), ...totals, usage, evidence },
  };
}

/** A `provider/id` may name another vendor only if the user wrote it. One that the model chose may not. */
async function modelFor({ host, resolveModel }: SubagentContext, name = "inherit", byUser: boolean): Promise<Model> {
  if (/^(inherit|fast|good)$/.test(name) || (byUser && name.includes("/"))) return resolveModel(name);
  try {
    return ofSameProvider(await resolveModel(name), host.model());
  } catch (error) {
    const text = `An agent runs on ${host.model().id} in place of ${name}. ${messageOf(error)}`;
    host.emit({ type: "notice", level: "info", text });
    return host.model();
  }
}

function claimOf({ claim, problem }: ChildOutcome): string {
  if (problem) throw new Error(problem);
  return claim;
}
