// From the SDK's flags and its request `initialize` to the options of a session.
import { resolve } from "node:path";
import * as z from "zod";
import { UsageError } from "../../core/errors.ts";
import { jsonIn } from "../../core/util/json.ts";
import { mcpName, type SessionOptions } from "../../sdk/index.ts";
import { programElicitation } from "./elicitation.ts";
import type { AgentSdkFlags } from "./flags.ts";
import { hooksSchema, programHooks } from "./hooks.ts";
import type { ProgramServers } from "./mcp.ts";
import { type Program, parsed } from "./program.ts";

const texts = z.array(z.string());
const object = z.record(z.string(), z.unknown());

const serverSchema = z.looseObject({
  timeout: z.number().optional(),
  tools: z
    .array(
      z.object({
        name: z.string(),
        permission_policy: z.enum(["always_allow", "always_ask", "always_deny"]).optional(),
        org_max_permission: z.enum(["allow", "ask", "blocked"]).optional(),
      }),
    )
    .optional(),
});

/** The fields that take effect. `unsupported.ts` deals with all others. */
export const initializeSchema = z
  .looseObject({
    subtype: z.string(),
    systemPrompt: z.union([z.string(), texts]).nullable(),
    appendSystemPrompt: z.string(),
    jsonSchema: object,
    agents: z.record(z.string(), object),
    skills: texts,
    hooks: hooksSchema.nullable(),
    sdkMcpServers: texts,
    sdkMcpServerConfigs: z.record(z.string(), serverSchema),
    mcpServers: z.record(z.string(), serverSchema),
    plugins: z.array(z.looseObject({ type: z.literal("local"), path: z.string() })),
    settings: object,
    managedSettings: z.unknown(),
    disallowedTools: texts,
    additionalDirectories: texts,
    forwardSubagentText: z.boolean(),
  })
  .partial();

export type Initialize = z.infer<typeof initializeSchema>;

/** The settings that hold just as well in the strongest ordinary layer as in the administrator's. */
const managedSchema = z
  .strictObject({
    permissions: z
      .strictObject({
        deny: texts,
        ask: texts,
        disableBypassPermissionsMode: z.literal("disable"),
        disableAutoMode: z.literal("disable"),
      })
      .partial(),
    deniedMcpServers: z.array(object),
  })
  .partial();

/** Marks where Claude Code puts a cache breakpoint. It is no part of the prompt. */
const CACHE_BOUNDARY = "__SYSTEM_PROMPT_DYNAMIC_BOUNDARY__";

interface Peers {
  program: Program;
  servers: ProgramServers;
}

/** `base` is what the ordinary flags stand for. */
export function optionsFor(base: SessionOptions, flags: AgentSdkFlags, init: Initialize, peers: Peers): SessionOptions {
  const { sdkMcpServers = [], sdkMcpServerConfigs = {}, mcpServers = {}, plugins = [] } = init;
  const prompt = [init.systemPrompt ?? []].flat().filter((part) => part !== "" && part !== CACHE_BOUNDARY);
  const inProcess = sdkMcpServers.map((name) => [
    name,
    { connect: () => peers.servers.connect(name), timeout: sdkMcpServerConfigs[name]?.timeout },
  ]);
  const external = Object.entries(mcpServers).map(([name, { tools: _, ...server }]) => [name, server]);
  const settings = [init.settings, toolPolicies({ ...mcpServers, ...sdkMcpServerConfigs }), managedOf(flags, init)];
  return {
    ...base,
    // Claude Code keeps these in the local settings, so a program that leaves those out expects to be asked.
    savedApprovals: base.settingSources?.includes("local"),
    forkAt: flags.resumeSessionAt,
    systemPrompt: prompt.length > 0 ? prompt.join("\n\n") : base.systemPrompt,
    appendSystemPrompt: [base.appendSystemPrompt, init.appendSystemPrompt].filter(Boolean).join("\n\n"),
    outputSchema: init.jsonSchema ?? base.outputSchema,
    agents: agentsOf(base.agents, init.agents),
    modelSkills: init.skills,
    builtinTools: base.builtinTools?.map((name) => (name === "Task" ? "Agent" : name)),
    hooks: init.hooks ? programHooks(init.hooks, peers.program) : undefined,
    inProcessServers: inProcess.length > 0 ? Object.fromEntries(inProcess) : undefined,
    onElicitation: programElicitation(peers.program),
    mcpConfig: [
      ...(base.mcpConfig ?? []),
      ...(external.length > 0 ? [{ mcpServers: Object.fromEntries(external) }] : []),
    ],
    pluginDirs: [...(base.pluginDirs ?? []), ...plugins.map(({ path }) => resolve(path))],
    settings: [base.settings ?? [], settings.flatMap((layer) => (layer ? JSON.stringify(layer) : []))].flat(),
    disallowedTools: [...(base.disallowedTools ?? []), ...(init.disallowedTools ?? [])],
    additionalDirectories: [...(base.additionalDirectories ?? []), ...(init.additionalDirectories ?? [])],
  };
}

function agentsOf(ofFlag: SessionOptions["agents"], ofRequest: Initialize["agents"]) {
  if (ofFlag && ofRequest) throw new UsageError("Give agents by the option or by the flag --agents, not by both.");
  return ofRequest ?? ofFlag;
}

/** Each server's `tools` as permission rules. */
function toolPolicies(servers: Record<string, z.infer<typeof serverSchema>>) {
  const tools = Object.entries(servers).flatMap(([server, { tools = [] }]) =>
    tools.map((tool) => ({ ...tool, rule: mcpName(server, tool.name) })),
  );
  if (tools.length === 0) return undefined;
  const rules = (policy: string, limit?: string) =>
    tools
      .filter((tool) => tool.permission_policy === policy || (limit && tool.org_max_permission === limit))
      .map(({ rule }) => rule);
  return {
    permissions: {
      allow: rules("always_allow"),
      ask: rules("always_ask", "ask"),
      deny: rules("always_deny", "blocked"),
    },
  };
}

function managedOf({ managedSettings: text }: AgentSdkFlags, init: Initialize) {
  const written = init.managedSettings ?? text;
  if (written === undefined) return undefined;
  const what = "managedSettings, in which Gaffer takes only deniedMcpServers and permissions that restrict,";
  return parsed(managedSchema, typeof written === "string" ? jsonIn(written) : written, what);
}
