// What Claude Code did, from its stream-json. Its exit code and its `success` say too little.
import * as z from "zod";
import type { Assignment, WorkerReport } from "../../worker.ts";
import { activityLine } from "../activity.ts";
import { exitReason, jsonLine, type Reader } from "../program.ts";
import { createMeter } from "./meter.ts";

/** A field of an unexpected shape is ignored, and the rest of the line is still read. */
const maybe = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);
const text = maybe(z.string());
const number = maybe(z.number());
const flag = maybe(z.boolean());

const Block = z.object({
  type: text,
  text,
  id: text,
  name: text,
  tool_use_id: text,
  is_error: flag,
  input: maybe(z.record(z.string(), z.unknown())),
});
const Line = z.object({
  type: text,
  subtype: text,
  parent_tool_use_id: text,
  error: text,
  key: text,
  text,
  hook_event: text,
  exit_code: number,
  stderr: text,
  result: text,
  is_error: flag,
  num_turns: number,
  terminal_reason: text,
  api_error_status: number,
  total_cost_usd: number,
  errors: maybe(z.array(z.string())),
  message: maybe(z.object({ model: text, content: z.array(Block) })),
  rate_limit_info: maybe(z.object({ status: text, resetsAt: number })),
});
type Line = z.infer<typeof Line>;

const FEEDBACK = /^Stop hook feedback:\s*/;
/** These keep coming while the model says nothing. */
const PINGS = /^(\{"type":"stream_event","event":\{"type":"ping"\}[^\n]*\n)+$/;
const OVERFLOWS = ["prompt_too_long", "blocking_limit", "rapid_refill_breaker"];
/** The login, the credit or the model's name is at fault. */
const REFUSALS = ["authentication_failed", "oauth_org_not_allowed", "billing_error", "model_not_found"];
const REFUSED_STATUSES = [401, 402, 403, 404];
const LIMIT_REACHED = /usage limit|limit reached|hit your .*limit/i;

const READ_ONLY_TOOLS = ["Skill", "Read", "Glob", "Grep", "WebFetch", "WebSearch", "TodoWrite"];
/** How much later than Claude Code wrote a line we may read it. */
const LAG_MS = 2000;

interface SkillCall {
  name: string;
  seenAt: number;
  writersBefore: number;
}

const isNoise = (line: string) => line.startsWith('{"type":"stream_event"');

/** `nameOf` gives a skill the name that it has in the contract. */
export function claudeReader(
  nameOf: (skill: string) => string,
  onProgress: Assignment["onProgress"] = () => {},
): Reader {
  const loads: SkillCall[] = [];
  /** By id, each with its skill if it loads one. */
  const openCalls = new Map<string | undefined, SkillCall | undefined>();
  /** How many calls may have changed a file, those of subagents too. */
  let writers = 0;
  let metering = Promise.resolve();
  const meter = createMeter();
  let objections: string[] = [];
  let claim = "";
  let apiError: string | undefined;
  let limit: Line["rate_limit_info"];
  let result: Line | undefined;

  function readAssistant({ message, error }: Line): string | undefined {
    apiError = error;
    if (error) return undefined;
    // Its own notices come as replies of the model "<synthetic>".
    if (!message?.model?.startsWith("<")) onProgress({ worker: "answered", model: message?.model });
    // The model has gone on working, so the Stop hooks' earlier objections were heeded. Only the last ones can be
    // unmet.
    objections = [];
    let activity: string | undefined;
    for (const { type, text, id, name = "", input = {} } of message?.content ?? []) {
      if (type === "text" && text) claim = text;
      if (type !== "tool_use") continue;
      const load = { name: nameOf(String(input.skill)), seenAt: Date.now(), writersBefore: writers };
      openCalls.set(id, name === "Skill" ? load : undefined);
      if (!READ_ONLY_TOOLS.includes(name)) writers++;
      activity = activityLine(name, input);
    }
    return activity;
  }

  function readUser({ message }: Line): void {
    for (const { type, text = "", tool_use_id: id, is_error } of message?.content ?? []) {
      if (FEEDBACK.test(text)) addObjection(text.replace(FEEDBACK, ""));
      if (type !== "tool_result") continue;
      const skill = openCalls.get(id);
      if (skill && !is_error) loads.push(skill);
      openCalls.delete(id);
    }
  }

  function addObjection(words = ""): void {
    const objection = words.trim() || "It gave no reason.";
    objections = [...objections.filter((earlier) => !objection.includes(earlier)), objection];
  }

  return {
    busy: () => openCalls.size > 0,
    isNoise,
    isPing: (output) => PINGS.test(output),
    read(written) {
      if (meter.read(written)) metering = metering.then(async () => onProgress({ costUsd: await meter.cost() }));
      if (isNoise(written)) return undefined;
      const line = jsonLine(Line, written);
      if (line?.parent_tool_use_id) writers++;
      if (!line || line.parent_tool_use_id) return undefined;
      if (line.type === "assistant") return readAssistant(line);
      if (line.type === "user") readUser(line);
      if (line.type === "result") result = line;
      if (line.type === "rate_limit_event") limit = line.rate_limit_info;
      if (line.hook_event === "Stop" && line.exit_code === 2) addObjection(line.stderr);
      if (line.key === "stop-hook-block-cap" && objections.length === 0) addObjection(line.text);
      return line.subtype === "api_retry" ? "Retrying the model" : undefined;
    },
    async report(outcome) {
      await metering;
      const skillsUsed = loads.map(({ name }) => name);
      const skillTimes = loads.map(({ seenAt, writersBefore }) => seenAt - (writers > writersBefore ? LAG_MS : 0));
      const seen = { claim, skillsUsed, skillTimes, costUsd: result?.total_cost_usd ?? (await meter.cost()) };
      if (!result) return { ...seen, end: "error", reason: exitReason("Claude Code", outcome) };
      if (result.is_error) return { ...seen, ...failure(result, apiError, limit) };
      if (result.num_turns === 0) {
        return { ...seen, end: "error", reason: `Claude Code did not take the prompt. ${result.result ?? ""}`.trim() };
      }
      const unsatisfiedHook = objections.join("\n") || undefined;
      return { ...seen, end: "finished", claim: result.result || claim, unsatisfiedHook };
    },
  };
}

function failure(
  { result, errors, subtype, terminal_reason = "", api_error_status: status = 0 }: Line,
  apiError: string | undefined,
  limit: Line["rate_limit_info"],
): Pick<WorkerReport, "end" | "reason" | "resetsAt"> {
  const said = result || errors?.join(" ") || subtype || "";
  const reason = `Claude Code: ${said}`;
  if (OVERFLOWS.includes(terminal_reason) || said.startsWith("Prompt is too long")) return { end: "overflow", reason };
  const isRefused = REFUSALS.includes(apiError ?? "") || REFUSED_STATUSES.includes(status);
  if (isRefused && !LIMIT_REACHED.test(said)) return { end: "fault", reason };
  const limited = status === 429 || apiError === "rate_limit";
  if ((limited && limit?.status === "rejected") || LIMIT_REACHED.test(said)) {
    // Older versions put the time after a bar.
    const seconds = limit?.status === "rejected" ? limit.resetsAt : Number(/\|(\d{10})$/.exec(said)?.[1]);
    return { end: "usage_limit", reason, resetsAt: seconds ? seconds * 1000 : undefined };
  }
  const isTemporary = limited || status >= 500 || apiError === "server_error" || apiError === "overloaded";
  return { end: isTemporary ? "outage" : "error", reason };
}
