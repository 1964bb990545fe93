// The pipeline up to the point where a call may run: schema, rules, beforeTool, approval.
import { messageOf } from "../errors.ts";
import type { Extension } from "../extension.ts";
import type { ToolUseBlock } from "../model/message.ts";
import type { Kernel } from "../run/types.ts";
import { type Call, type PermissionDecision, type Stage, strictest } from "./call.ts";
import { describeCall } from "./describe.ts";
import { differencesOf } from "./differences.ts";
import { effectOf } from "./tool.ts";

/** Why a call will not run, in words that the model can act on. */
export class Refusal extends Error {
  readonly stage: Stage;

  constructor(stage: Stage, message: string) {
    super(message);
    this.stage = stage;
  }
}

export type CallRequest = Pick<ToolUseBlock, "id" | "name" | "input" | "malformed"> & Pick<Call, "hypothetical">;

/** Returns the call as it may run, or throws a Refusal. */
export async function authorize(kernel: Kernel, request: CallRequest): Promise<Call> {
  let examined = await examine(kernel, request);
  const fromHooks = await runBeforeTool(kernel.extensions, examined.call, async (input) => {
    examined = await examine(kernel, { ...request, input });
    return examined.call;
  });
  if (fromHooks?.decision === "deny") throw new Refusal("hook", fromHooks.reason ?? "Blocked.");
  const { call, fromRules, preview } = examined;
  const { decision, reason, rules, caution, mode } = strictest([fromRules, fromHooks]) ?? byEffect(call);
  if (decision === "allow") return call;

  const { id: callId, name: tool, input } = call;
  const answer = await kernel.host.ask({
    kind: "approval",
    ...describeCall(call, kernel.host.identity.cwd),
    callId,
    tool,
    input,
    reason,
    caution: decision === "ask" ? reason : caution,
    preview,
    rules,
    mode,
  });
  if (kernel.host.signal.aborted) throw new Refusal("skipped", "Not run: interrupted while waiting for approval.");
  if (!answer.allow) throw new Refusal("approval", `Permission denied. ${answer.reason ?? "The user declined."}`);
  if (!answer.input) return call;
  const revised = await examine(kernel, { ...request, input: answer.input });
  if (revised.fromRules?.decision !== "ask" || fromRules?.decision === "ask") return revised.call;
  throw new Refusal(
    "rules",
    `Permission denied. The revised input needs approval of its own. ${revised.fromRules.reason ?? ""}`,
  );
}

/** What the rules alone say. */
export async function checkRules(kernel: Kernel, request: CallRequest): Promise<PermissionDecision> {
  try {
    const call = validate(kernel, request);
    return (await runJudges(kernel.extensions, call)) ?? byEffect(call);
  } catch (error) {
    return { decision: "deny", reason: messageOf(error) };
  }
}

export function validate({ host }: Kernel, request: CallRequest): Call {
  const { id, name, input, malformed, hypothetical } = request;
  const tool = host.findTool(name);
  if (!tool) {
    const names = host.tools().flatMap((known) => (known.deferred ? [] : [known.name]));
    throw new Refusal("schema", `There is no tool named ${name}. You have: ${names.join(", ")}.`);
  }
  try {
    if (malformed) throw new Error(malformed);
    const parsed = tool.schema.safeParse(input);
    if (!parsed.success) throw new Error(differencesOf(tool, input, parsed.error));
    const valid = (tool.normalize?.(parsed.data) ?? parsed.data) as Call["input"];
    return {
      id,
      name,
      tool,
      input: valid,
      effect: effectOf(tool, valid),
      subject: tool.subject?.(valid),
      hypothetical,
    };
  } catch (error) {
    throw new Refusal("schema", `Invalid input for ${name}. ${messageOf(error)}`);
  }
}

/** Checks the schema and the rules, and gets the tool's preview. Throws a Refusal if any of them fails. */
async function examine(kernel: Kernel, request: CallRequest) {
  const call = validate(kernel, request);
  const fromRules = await runJudges(kernel.extensions, call);
  if (fromRules?.decision === "deny") throw new Refusal("rules", `Permission denied. ${fromRules.reason ?? ""}`.trim());
  try {
    return { call, fromRules, preview: await call.tool.preview?.(call.input) };
  } catch (error) {
    throw new Refusal("schema", messageOf(error));
  }
}

/** The strictest decision of the extensions' `judge` handlers. */
export async function runJudges(extensions: readonly Extension[], call: Call): Promise<PermissionDecision | undefined> {
  const judges = extensions.filter((extension) => extension.judge);
  return strictest(await Promise.all(judges.map((one) => denyOnThrow(one.name, () => one.judge?.(call)))));
}

/**
 * Runs the `beforeTool` handlers until one denies, and returns their strictest decision.
 * When a handler changes the input, `rewrite` makes the call that later handlers see.
 */
export async function runBeforeTool(
  extensions: readonly Extension[],
  first: Call,
  rewrite: (input: Call["input"]) => Call | Promise<Call>,
): Promise<PermissionDecision | undefined> {
  let call = first;
  const decisions: PermissionDecision[] = [];
  for (const extension of extensions) {
    if (!extension.beforeTool) continue;
    const { input, decision, reason } = (await denyOnThrow(extension.name, () => extension.beforeTool?.(call))) ?? {};
    if (decision === "deny") return { decision, reason: reason ?? `Blocked by ${extension.name}.` };
    if (decision) decisions.push({ decision, reason });
    if (input) call = await rewrite(input);
  }
  return strictest(decisions);
}

/** The decision when no extension has one. */
function byEffect({ effect }: Call): PermissionDecision {
  return { decision: effect === "read" || effect === "session" ? "allow" : "open" };
}

async function denyOnThrow<Result>(name: string, consult: () => Result) {
  try {
    return await consult();
  } catch (error) {
    const reason = `The guard "${name}" failed, so the call is refused: ${messageOf(error)}`;
    return { decision: "deny" as const, reason, input: undefined };
  }
}
