// The names and schemas of Agent and SendMessage. Every session loads this file.
import * as z from "zod";
import { defineTool, type Tool, type ToolOutput } from "../../core/tools/tool.ts";
import { oneLine } from "../../core/util/text.ts";
import { findAgent, GENERAL, noSuchAgent } from "./definitions.ts";
import type { AgentDefinition } from "./load-agents.ts";

export const MAX_BRIEF_CHARS = 200_000;
const MAX_MAIL_CHARS = 30_000;
/** The list of agents gets one character for this many tokens of the window. */
const WINDOW_PER_LISTED_CHAR = 25;

export const isolationInput = () =>
  z.enum(["worktree"]).optional().describe("It works in a copy with the packages; its edits are applied back");

const agentInput = () =>
  z.object({
    description: z.string().optional().describe("A label of 3-5 words"),
    prompt: z.string().trim().min(1).max(MAX_BRIEF_CHARS),
    subagent_type: z.string().optional(),
    model: z.string().optional().describe("fast or good"),
    run_in_background: z.boolean().optional().describe("Its result comes by itself"),
    isolation: isolationInput(),
    name: z.string().optional().describe("Makes it a teammate that stays, and takes SendMessage"),
  });

export type AgentInput = z.infer<ReturnType<typeof agentInput>>;

export function agentTool(
  agents: readonly AgentDefinition[],
  window: number,
  run: (input: AgentInput, definition: AgentDefinition, callId: string) => Promise<ToolOutput>,
): Tool {
  const definitionOf = ({ subagent_type: name = GENERAL.name }: AgentInput) => {
    const definition = findAgent(agents, name || GENERAL.name);
    if (!definition) throw new Error(noSuchAgent(agents, name));
    return definition;
  };
  const each = Math.min(400, Math.floor(window / WINDOW_PER_LISTED_CHAR / agents.length));
  const listing = agents.map(({ name, description }) => (each < 20 ? name : `${name}: ${oneLine(description, each)}`));
  return defineTool({
    name: "Agent",
    description:
      "Starts an agent for a task that stands alone. It sees only `prompt`, never this conversation, so name the " +
      "files, commands and what done means. Calls in one reply run at once. Its report is a claim; the measured " +
      `part is evidence. Types:\n${listing.join("\n")}`,
    schema: agentInput(),
    effect: "session",
    delegates: "spawn",
    waitsForAgent: (input) => !input.run_in_background && !input.name,
    concurrent: true,
    // Fills in the definition's defaults, so that rules, hooks and the gate see what will really happen.
    normalize(input) {
      const { name, background, isolation } = definitionOf(input);
      const preset = { ...(background && { run_in_background: true }), ...(isolation && { isolation }) };
      return { ...preset, ...input, subagent_type: name };
    },
    subject: (input) => ({ name: definitionOf(input).name }),
    run: (input, { callId }) => run(input, definitionOf(input), callId),
  });
}

export function sendMessageTool(send: (to: string, text: string) => string | Promise<string>, deferred: boolean): Tool {
  return defineTool({
    name: "SendMessage",
    description:
      'Message a teammate: by name, "lead", or "*" for all. It is read at their next step, and ' +
      "wakes one that is idle. Answers come by themselves.",
    schema: z.object({
      to: z.string().trim().min(1),
      message: z.string().trim().min(1).max(MAX_MAIL_CHARS),
      summary: z.string().optional().describe("A few words, for the user"),
    }),
    effect: "session",
    delegates: "message",
    servesTeam: true,
    deferred,
    subject: ({ to }) => ({ name: to }),
    run: ({ to, message }) => send(to, message),
  });
}
