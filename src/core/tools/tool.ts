import * as z from "zod";
import type { Content } from "../model/message.ts";
import type { JsonSchema, ToolSpec } from "../model/model.ts";

/**
 * What a call does, which drives permissions and parallelism.
 * `session` touches only the agent's own state or children, and needs no approval.
 */
export type Effect = "read" | "write" | "execute" | "session";

/** What the specifier of a permission rule is matched against. Paths are absolute. */
export type Subject = { path: string } | { command: string; cwd: string } | { url: string } | { name: string };

export interface ToolContext {
  callId: string;
  cwd: string;
  signal: AbortSignal;
  /** Shows live output to the user. The model does not see it. */
  progress(text: string): void;
}

export interface ToolOutput {
  content: string | Content[];
  isError?: boolean;
  /** The result as data, for hooks and front ends. The model does not see it. */
  data?: unknown;
  /** Ends the model's turn: no further request is made unless `onStop` asks for one. */
  final?: boolean;
  /** It reports on work that is still running, so asking again with the same result is waiting, and no loop. */
  pending?: boolean;
}

/** How a front end should show a tool's calls. */
export interface ToolDisplay {
  /** Completes the question "Let Gaffer …?", as "make this edit" does. */
  action?: string;
  /** Its input's `command` is a shell command. */
  isCommand?: boolean;
  /** A question shows its input in full, so a title would only repeat it. */
  hidesTitle?: boolean;
  /** Which part of a successful call's output the user wants to see. By default, none. */
  output?: "start" | "end" | "all";
  /** What measures a result: its lines, or the `numFiles` and `numLines` in its data. */
  size?: "lines" | "matches";
}

/** What features need to know about a tool, so that none keeps a list of names. All of it is JSON. */
export interface ToolTraits {
  display?: ToolDisplay;
  /** @internal It gives work to another agent: a new one (`spawn`), or one that exists (`message`). */
  delegates?: "spawn" | "message";
  /** @internal No call changes the workspace, or starts or manages a command or an agent that could. */
  neverWrites?: boolean;
  /** @internal It reaches the network, although its subject is no address. It writes no file. */
  usesNetwork?: boolean;
  /** @internal It reads or writes the one file that is its subject. */
  opensFile?: boolean;
  /** @internal The `builtinTools` option (`--tools`) does not take it away. */
  alwaysOffered?: boolean;
  /** @internal The harness tells the model to call it, so an agent has it whatever its definition lists. */
  servesHarness?: boolean;
  /** @internal A team coordinates through it, so a teammate has it whatever its definition lists. */
  servesTeam?: boolean;
}

export interface Tool<Input = unknown> extends ToolTraits {
  name: string;
  description: string;
  schema: z.ZodType<Input>;
  /** Shown to the model in place of `schema`, for tools whose schema comes from outside. */
  jsonSchema?: JsonSchema;
  effect: Effect | { of(input: Input): Effect };
  /** May run beside its neighbours although it is not a read. */
  concurrent?: boolean;
  /** Rarely needed: its schema stays hidden until asked for. A valid call runs all the same. */
  deferred?: boolean;
  /** Overrides the session's cap on result text, in characters. */
  maxChars?: number;
  /** Puts valid input in the form that rules and hooks should see, such as absolute paths. */
  normalize?(input: Input): Input;
  subject?(input: Input): Subject;
  /** @internal With `delegates`: whether the other agent has finished when this call returns. */
  waitsForAgent?(input: Input): boolean;
  /**
   * Runs after the rules and before anyone is asked. Throws when the call cannot succeed, and may
   * return what an approver should look at, such as a diff.
   */
  preview?(input: Input): Promise<string | undefined>;
  /** A throw becomes an error result that the model reads. */
  run(input: Input, context: ToolContext): Promise<string | ToolOutput> | string | ToolOutput;
}

/** Defines a tool, inferring its input from the schema. `effect` defaults to `execute`. */
export function defineTool<Input>(
  tool: Omit<Tool<Input>, "effect"> & Partial<Pick<Tool<Input>, "effect">>,
): Tool<Input> {
  return { effect: "execute", ...tool };
}

export function effectOf<Input>(tool: Tool<Input>, input: Input): Effect {
  return typeof tool.effect === "string" ? tool.effect : tool.effect.of(input);
}

/** The traits alone, for sending to another process. */
export function toolTraits(tool: ToolTraits): ToolTraits {
  const { display, delegates, neverWrites, usesNetwork, opensFile, alwaysOffered, servesHarness, servesTeam } = tool;
  return { display, delegates, neverWrites, usesNetwork, opensFile, alwaysOffered, servesHarness, servesTeam };
}

export function specOf(tool: Tool): ToolSpec {
  const { $schema: _, ...input_schema } = tool.jsonSchema ?? fromZod(tool.schema);
  return { name: tool.name, description: tool.description, input_schema };
}

function fromZod(schema: z.ZodType): JsonSchema {
  return z.toJSONSchema(schema, {
    io: "input",
    override({ jsonSchema }) {
      // zod bounds every integer by the safe range, which costs tokens and says nothing.
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
}
