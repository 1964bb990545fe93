// What Codex did, from the events of `codex exec --json`. Its failures come as prose only.
import * as z from "zod";
import { costAt, type Price } from "../../../providers/catalogue.ts";
import type { Assignment, WorkerReport } from "../../worker.ts";
import { activityLine } from "../activity.ts";
import { exitReason, jsonLine, type Reader } from "../program.ts";

const tokens = z.number().catch(0);
const Usage = z.object({ input_tokens: tokens, cached_input_tokens: tokens, output_tokens: tokens });
const Line = z.object({
  type: z.string(),
  item: z.looseObject({ id: z.string().optional(), type: z.string() }).optional(),
  usage: Usage.optional(),
  error: z.object({ message: z.string() }).optional(),
});

const OVERFLOW = /context window|context_length_exceeded/i;
const LIMIT_REACHED = /usage limit|spend cap/i;
/** The login, the credit or the model's name is at fault. */
const REFUSED = [
  /status:? 40[1-4]\b|invalid_api_key|token could not be refreshed|sign in again|Missing environment variable/i,
  /out of credits|quota exceeded|insufficient_quota/i,
  /model_not_found|model\b.{0,80}(does not exist|is not supported)/i,
];
const OUTAGE =
  /status:? (5\d\d|429|408)|high demand|at capacity|rate limit|stream disconnected|error sending request|connection failed|timed out/i;
const UNIT_MS: Record<string, number> = { day: 86_400_000, hour: 3_600_000, minute: 60_000, second: 1000 };
const MINUTE_MS = 60_000;

export function codexReader(price: Price | undefined, onProgress: Assignment["onProgress"] = () => {}): Reader {
  const running = new Set<string | undefined>();
  let claim = "";
  let last: z.infer<typeof Line> | undefined;
  return {
    busy: () => running.size > 0,
    read(written) {
      const line = jsonLine(Line, written);
      if (line?.type === "turn.completed" || line?.type === "turn.failed") last = line;
      const item = line?.item;
      if (!item) return undefined;
      if (item.type !== "error") onProgress({ worker: "answered" });
      if (item.type === "agent_message") claim = String(item.text);
      if (line.type === "item.completed") running.delete(item.id);
      if (item.type === "file_change") return "Editing files";
      if (line.type !== "item.started" || item.type === "todo_list") return undefined;
      running.add(item.id);
      return activityLine(item.type === "command_execution" ? "Shell" : item.type, { command: item.command });
    },
    report(outcome) {
      const seen = { claim, costUsd: price && last?.usage ? costOf(price, last.usage) : null };
      if (last?.error) return { ...seen, ...failure(last.error.message) };
      if (last && outcome.code === 0) return { ...seen, end: "finished" };
      return { ...seen, end: "error", reason: exitReason("Codex", outcome) };
    },
  };
}

/** The counts are sums over all requests, so the higher rate of a long prompt cannot be applied. */
function costOf(price: Price, { input_tokens, cached_input_tokens, output_tokens }: z.infer<typeof Usage>): number {
  const usage = {
    input_tokens: input_tokens - cached_input_tokens,
    cache_read_input_tokens: cached_input_tokens,
    cache_creation_input_tokens: 0,
    output_tokens,
  };
  return costAt({ ...price, long: undefined }, usage);
}

function failure(message: string): Pick<WorkerReport, "end" | "reason" | "resetsAt"> {
  const reason = `Codex: ${message}`;
  if (LIMIT_REACHED.test(message)) return { end: "usage_limit", reason, resetsAt: resetTime(message, new Date()) };
  if (OVERFLOW.test(message)) return { end: "overflow", reason };
  if (REFUSED.some((shape) => shape.test(message))) return { end: "fault", reason };
  return { end: OUTAGE.test(message) ? "outage" : "error", reason };
}

/** From "at 2:44 PM", "at Dec 27th, 2026 10:07 PM" (both local) or "in 2 days 3 hours". It drops the seconds. */
export function resetTime(message: string, now: Date): number | undefined {
  const [, day = now.toDateString(), time] = /try again at (.+ )??(\d+:\d\d [AP]M)/i.exec(message) ?? [];
  if (time) return Date.parse(`${day.replace(/(?<=\d)(st|nd|rd|th)/, "")} ${time}`) + MINUTE_MS || undefined;
  const spans = [...(/try again in (.+)/i.exec(message)?.[1] ?? "").matchAll(/(\d+) (day|hour|minute|second)/g)];
  const waitMs = spans.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
  return spans.length > 0 ? now.getTime() + waitMs + MINUTE_MS : undefined;
}
