import { resolve } from "node:path";
import { memoryFolders } from "../config/locations.ts";
import { UsageError } from "../core/errors.ts";
import type { Command, ExtensionFactory, Host } from "../core/extension.ts";
import { toolAliases } from "../core/tools/aliases.ts";
import type { Tool } from "../core/tools/tool.ts";
import { askUser } from "../features/ask/ask.ts";
import { checkpoints } from "../features/checkpoints/extension.ts";
import { contextExtension } from "../features/context/index.ts";
import { signInGuard } from "../features/mcp/oauth/guard.ts";
import { memory } from "../features/memory/memory.ts";
import { planMode } from "../features/plan/index.ts";
import { stumbles } from "../features/stumbles/extension.ts";
import { taskList } from "../features/tasks/tasks.ts";
import { toolSearch } from "../features/tool-search/tool-search.ts";
import { webFetch } from "../features/web/web-fetch.ts";
import { builtinTools } from "../tools/extension.ts";
import { type Assembly, type Part, sharedAs } from "./assembly.ts";
import { commandsPart } from "./parts/commands.ts";
import { gatePart } from "./parts/gate.ts";
import { hooksPart } from "./parts/hooks.ts";
import { permissionsPart } from "./parts/permissions.ts";
import { promptPart } from "./parts/prompt.ts";
import { skillsPart } from "./parts/skills.ts";
import { childrenPart, subagentsPart } from "./parts/subagents.ts";
import { readGuard } from "./permission-rules.ts";

/**
 * Parts do not depend on each other. Their order is the order of the extensions: those are created in it, their text
 * joins the system prompt in it, and their handlers run in it at every seam. It matters where a comment says so.
 */
export const PARTS: readonly Part[] = [
  promptPart,
  // Before all else that acts when the model stops, so that no hook or gate takes an empty reply for an answer.
  ({ services }) => [(host) => stumbles(host, services)],
  ({ sandboxExtensions }) => sandboxExtensions,
  toolsPart,
  // Before the hooks, so that `dontAsk` refuses before a PermissionRequest fires. Before the gate, which grants rules.
  permissionsPart,
  // Before the hooks, so that no Stop hook fires while a child is at work.
  childrenPart,
  hooksPart,
  instructionsPart,
  memoryPart,
  skillsPart,
  commandsPart,
  () => [planMode],
  tasksPart,
  () => [askUser],
  ({ env }) => [webFetch(env)],
  ({ hostEnv, processes }) => [() => signInGuard(hostEnv, processes.redactor)],
  mcpPart,
  callerPart,
  subagentsPart,
  () => [toolSearch],
  // After tool search, so that the tools that it loads get aliases too.
  () => [toolAliases],
  outputPart,
  // After all else that can send the model back, so that it checks the final tree.
  gatePart,
  // After the hooks and the gate, so that it sees what they wrote.
  checkpointsPart,
  // After all else that changes the request, so that it measures the request as it is sent.
  contextPart,
  // Of two tools with one name the later is used, so the caller's are given again after every built-in one.
  ({ fromCaller }) => [
    () => ({ name: "caller's tools", tools: () => fromCaller.flatMap((one) => one.tools?.() ?? []) }),
  ],
];

function tasksPart({ options, state, services }: Assembly): ExtensionFactory[] {
  const spare = () => state.path("session", "tasks.json");
  const path = options.taskList?.path ?? (state.durable ? spare() : undefined);
  return [taskList({ path, spare, member: options.taskList?.owner, services })];
}

/** The caller's own tools and extensions. */
function callerPart({ options, sharedWithChildren, fromCaller }: Assembly): ExtensionFactory[] {
  const { tools = [], extensions = [] } = options;
  return [
    sharedAs(sharedWithChildren.tools, () => ({ name: "host tools", tools: () => tools })),
    ...extensions.map((factory) => sharedAs(sharedWithChildren.guards, factory)),
  ].map((factory) => sharedAs(fromCaller, factory));
}

/** The top session records its children's changes too. A dispatched worker has no user who could undo them. */
function checkpointsPart({ child, options, services, processes, state, mayCopy }: Assembly): ExtensionFactory[] {
  if (child || options.unattended) return [];
  return [(host) => checkpoints(host, services, { processes, state, mayCopy })];
}

async function contextPart({ options, config, services }: Assembly): Promise<ExtensionFactory[]> {
  const strategy = options.contextStrategy ?? config.settings.context?.strategy ?? "summary";
  if (strategy !== "summary" && strategy !== "archive" && typeof strategy.summarize !== "function") {
    const choices = 'Use "summary", "archive", or an object with a summarize function.';
    throw new UsageError(`${JSON.stringify(strategy)} is not a context strategy. ${choices}`);
  }
  return [await contextExtension({ strategy, compacts: options.compaction !== false, services })];
}

function memoryPart({ child, config, env, state }: Assembly): ExtensionFactory[] {
  if (child || !state.durable || config.settings.autoMemoryEnabled === false) return [];
  const folders = memoryFolders(config, state.path("user"), env);
  if (!env.GAFFER_MEMORY_DIR) return [memory(folders)];
  return [memory({ ...folders, own: resolve(env.GAFFER_MEMORY_DIR), project: folders.own })];
}

async function outputPart({ options: { outputSchema } }: Assembly): Promise<ExtensionFactory[]> {
  if (outputSchema === undefined) return [];
  const { shapeOf, structuredOutput } = await import("../features/output/output.ts");
  return [structuredOutput(await shapeOf(outputSchema))];
}

function toolsPart(assembly: Assembly): ExtensionFactory[] {
  const { options, config, cwd, env, state, processes, services } = assembly;
  const sandboxed = assembly.processesFor("commands");
  const isOffered = ({ name, alwaysOffered }: Tool) =>
    options.builtinTools === undefined ||
    options.builtinTools.includes(name) ||
    alwaysOffered ||
    (options.tools ?? []).some((tool) => tool.name === name);
  const languages = { servers: config.settings.lspServers ?? {}, trusted: config.trusted };
  return [assembly.withShell(builtinTools({ cwd, env, state, processes, sandboxed, services, isOffered, languages }))];
}

const NO_SERVERS: Command = {
  name: "mcp",
  description: "Show the MCP servers",
  instant: true,
  run: () => "No MCP server is configured. Add one with `gaffer mcp add`, or pass --mcp-config.",
};

async function mcpPart(assembly: Assembly): Promise<ExtensionFactory[]> {
  const { options, config, env, hostEnv, cwd, sharedWithChildren } = assembly;
  // A child uses its parent's connections.
  const servers = config.mcpServers.filter(({ name }) => !options.inherited?.servers.includes(name));
  if (servers.length === 0) return [() => ({ name: "mcp", commands: () => [NO_SERVERS] })];
  const { mcpExtension } = await import("../features/mcp/extension.ts");
  const processes = assembly.processesFor("servers");
  const dependencies = {
    processes,
    env,
    hostEnv,
    cwd,
    projectDir: config.projectDir,
    inProcess: options.inProcessServers,
    onElicitation: options.onElicitation,
  };
  return [sharedAs(sharedWithChildren.tools, mcpExtension(servers, dependencies, assembly.services))];
}

async function instructionsPart(assembly: Assembly): Promise<ExtensionFactory[]> {
  const { options, env, services } = assembly;
  const config = options.instructions === false ? { ...assembly.config, sources: [] } : assembly.config;
  if (config.sources.length === 0 && !config.managedFolder) return [];
  const { instructionsExtension } = await import("../features/instructions/extension.ts");
  const byRules = readGuard(assembly);
  // An @import shows the model a file, so whatever would refuse a Read of it, such as the sandbox, refuses the import.
  const guardOf = (host: Host) => async (path: string) => {
    if (!host.tools().some((tool) => tool.name === "Read")) return byRules(path);
    return (await host.judge("Read", { file_path: path })).decision !== "deny";
  };
  return [(host) => instructionsExtension(host, { config, env, services, mayRead: guardOf(host) })];
}
