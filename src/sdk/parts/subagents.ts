import { warnOf } from "../../config/problem.ts";
import type { Problem } from "../../config/types.ts";
import type { ExtensionFactory } from "../../core/extension.ts";
import { subagentsExtension } from "../../features/subagents/extension.ts";
import { sessionLogPath } from "../../platform/state/sessions.ts";
import { type Assembly, type Part, sharedAs } from "../assembly.ts";

/** Keeps a run from ending while a child is at work. */
export const childrenPart: Part = ({ services }) => [
  () => ({
    name: "children",
    onStop: () => services.children?.waitForResults(),
    onEnd: async () => services.children && { denials: await services.children.endRun() },
  }),
];

export const subagentsPart: Part = async (assembly) => {
  const { options, agents, hostEnv, state, processes, services, models, sharedWithChildren, child } = assembly;
  const dependencies = {
    agents,
    services,
    state,
    processes,
    guards: sharedWithChildren.guards,
    budget: models.budget,
    resolveModel: models.resolve,
    defaultModel: assembly.env.CLAUDE_CODE_SUBAGENT_MODEL?.trim() || undefined,
    mayCopy: assembly.mayCopy,
    logPathOf: (cwd: string, id: string) => (state.durable ? sessionLogPath(hostEnv, cwd, id) : undefined),
  };
  const extensions: ExtensionFactory[] = [
    definitionsExtension(assembly.agentProblems, options.initialPrompt),
    (host) =>
      subagentsExtension(host, {
        ...dependencies,
        launch: async (launch) => (await import("../child/start.ts")).startChild({ assembly, host }, launch),
      }),
  ];
  if (options.onlyTools) extensions.push(await toolsetOf(assembly, options.onlyTools));
  if (child) {
    const { childExtensions } = await import("../child/extensions.ts");
    extensions.push(...childExtensions(assembly));
  }
  return extensions;
};

/** A child's tool list binds its own children too. That of `--agent` does not, so a read-only lead can delegate edits. */
async function toolsetOf(
  { options, services, sharedWithChildren, child }: Assembly,
  listed: readonly string[],
): Promise<ExtensionFactory> {
  const { toolset } = await import("../../features/subagents/toolset.ts");
  const factory = () => toolset(listed, options.teammate !== undefined, services);
  return child ? sharedAs(sharedWithChildren.guards, factory) : factory;
}

/** Reports the problems of the agent definitions, and sends the initial prompt of the session's own. */
function definitionsExtension(problems: readonly Problem[], initialPrompt: string | undefined): ExtensionFactory {
  return ({ emit, inbox, identity }) => ({
    name: "agents",
    onStart() {
      if (initialPrompt && !identity.resumed) inbox.push({ source: "agent", content: initialPrompt, passive: true });
      warnOf({ emit }, problems);
    },
  });
}
