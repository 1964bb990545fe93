// Gaffer itself as the worker: a fresh session in a process of its own.
import { orUndefined } from "../../core/errors.ts";
import type { Event, Terminal } from "../../core/event.ts";
import type { Verdict } from "../../core/verification.ts";
import { skillUseTopic } from "../../features/skills/index.ts";
import type { Processes } from "../../platform/process/spawn.ts";
import { withoutSecretVariables } from "../../platform/sandbox/credentials/variables.ts";
import { chooseModels } from "../../sdk/models.ts";
import type { SessionOptions } from "../../sdk/options.ts";
import { openRemoteSession } from "../../sdk/remote/session.ts";
import { checkEnded, checkStarted, claimJudged, VERDICTS } from "../../verification/index.ts";
import type { WorkerReport } from "../worker.ts";
import { activityLine } from "./activity.ts";
import { contractName, type WorkerContext, withShippedSkills } from "./config.ts";
import { withinLimits } from "./limits.ts";
import { workerPrompt } from "./prompt.ts";
import { followCost } from "./session-cost.ts";

type End = Pick<WorkerReport, "end" | "reason" | "resetsAt" | "unsatisfiedHook">;

/** A longer wait than this means that a usage limit is reached, not just a rate limit. */
const LONG_WAIT_MS = 60_000;
/** How long an aborted run has to say what it cost. */
const ABORT_MS = 2000;
const OUTAGES = ["rate_limit", "overloaded", "server", "network"];
const COST_EVERY_MS = 1000;
/** A billing error that lifts by itself. */
const LIMIT_LIFTS = /usage limits|quota for today/i;
const UNKNOWN_MODEL = /Check the name given to --model/;
/** Some gateways answer 403 to one prompt, whatever the key. */
const MODERATED = /flagged|moderation/i;

export async function gafferWorker(context: WorkerContext): Promise<WorkerReport> {
  const { onActivity, onProgress, warn } = context;
  const maxBudgetUsd = context.options.maxBudgetUsd ?? (await costLimitOf(context));
  return withinLimits(context, async ({ signal, alive, exceeded }) => {
    const onEvent = (event: Event) => event.type === "notice" && event.level === "warning" && warn(event.text);
    const options = { ...sessionOptions(context), maxBudgetUsd, onEvent };
    const session = await openRemoteSession(options, withoutSecretsInProcess(context));
    if (session.logPath) context.onTranscript(session.logPath);
    let killer: NodeJS.Timeout | undefined;
    const stop = () => {
      session.abort();
      killer ??= setTimeout(() => session.close().catch(() => {}), ABORT_MS);
    };
    signal.addEventListener("abort", stop);
    const skillsUsed: string[] = [];
    const skillTimes: number[] = [];
    const verdicts: Verdict[] = [];
    const costSoFar = session.logPath ? followCost(session.logPath) : () => null;
    const tellCost = () => orUndefined(() => onProgress({ costUsd: costSoFar() }));
    const meter = setInterval(tellCost, COST_EVERY_MS);
    let repliedAt = 0;
    const isBusy = watchWaits();
    let terminal: Terminal | undefined;
    try {
      const prompt = workerPrompt(context, { reportsBlocked: true });
      for await (const event of signal.aborted ? [] : session.prompt(prompt)) {
        alive(isBusy(event));
        const skill = skillUseTopic.read(event);
        const judged = claimJudged.read(event);
        const activity = activityOf(event);
        if (event.type === "start") onProgress({ model: event.model });
        if (event.type === "message" && event.entry.type === "assistant") {
          repliedAt = Date.parse(event.entry.timestamp);
          onProgress({ worker: "answered", model: event.entry.message.model });
          tellCost();
        }
        if (judged) {
          verdicts.push(judged.verification.verdict);
          onProgress({ sentBack: refutedIn(verdicts) });
        }
        if (skill) {
          skillsUsed.push(contractName(context, skill.name));
          skillTimes.push(repliedAt);
        }
        if (activity) onActivity(activity);
        if (event.type === "terminal") terminal = event;
      }
    } finally {
      clearTimeout(killer);
      clearInterval(meter);
      signal.removeEventListener("abort", stop);
      await session.close().finally(tellCost);
    }
    const end: End = terminal && !exceeded() ? endOf(terminal) : { end: "error", reason: exceeded() };
    const { text: claim = "", costUsd } = terminal ?? {};
    // A finished worker's last verdict is not counted, since the dispatcher's gate checks that work again.
    const earlier = end.end === "finished" ? verdicts.slice(0, -1) : verdicts;
    const sentBack = refutedIn(earlier);
    return { ...end, claim, costUsd, skillsUsed, skillTimes, sentBack, challenge: terminal?.verification?.challenge };
  });
}

const refutedIn = (verdicts: readonly Verdict[]) => verdicts.filter((verdict) => VERDICTS[verdict].refuted).length;

/**
 * The session gets its model key through its options. If it were in its environment, a command could read it in /proc.
 */
function withoutSecretsInProcess({ processes, config }: WorkerContext): Processes {
  const env = withoutSecretVariables(processes.env, config);
  return { ...processes, spawn: (program) => processes.spawn({ ...program, env: { ...program.env, ...env } }) };
}

/** The default cost limit, if every model has a known price. Otherwise the session would refuse to start with it. */
async function costLimitOf({ options, processes, costLimitUsd, warn, config }: WorkerContext) {
  if (costLimitUsd === undefined) return undefined;
  const env = { ...processes.env, ...config.settings.env };
  try {
    const { models } = await chooseModels({ ...options, maxBudgetUsd: costLimitUsd }, config, env);
    for (const tier of ["fast", "good"]) await models.resolve(tier);
    return costLimitUsd;
  } catch {
    warn("No cost limit holds, as a model's price is unknown. The setting catalogue can give it.");
    return undefined;
  }
}

function sessionOptions(context: WorkerContext) {
  const { options, cwd, processes, checks, contract, overflowEnds } = context;
  return {
    ...withShippedSkills(options),
    cwd,
    env: processes.env,
    sandbox: context.sandbox,
    unattended: true,
    judgedAgain: true,
    requiredSkills: contract,
    sessionId: undefined,
    resume: undefined,
    timeLimitMs: undefined,
    additionalDirectories: context.folders,
    settings: [...[options.settings ?? []].flat(), { env: context.blankTokens }],
    permissionMode: context.permissionMode,
    checks: options.checks ?? (options.detectChecks ? undefined : checks.length > 0 && checks),
    compaction: overflowEnds ? false : options.compaction,
  } satisfies SessionOptions;
}

/** Whether, as of each event, the session waits for a tool, a check or a retry. Those all end by themselves. */
function watchWaits(): (event: Event) => boolean {
  const calls = new Set<string>();
  let checks = 0;
  return (event) => {
    if (event.type === "tool_start") calls.add(event.id);
    if (event.type === "tool_end") calls.delete(event.result.id);
    if (checkStarted.read(event)) checks++;
    if (checkEnded.read(event)) checks--;
    return calls.size > 0 || checks > 0 || event.type === "retry";
  };
}

function activityOf(event: Event): string | undefined {
  if (event.type === "tool_start") return activityLine(event.name, event.input);
  if (event.type === "retry") return `Retrying the model (${event.attempt} of ${event.maxRetries})`;
  const check = checkStarted.read(event);
  return check && activityLine("Checking", { command: check.command });
}

function endOf({ reason, message = reason, modelError, verification }: Terminal): End {
  if (verification?.verdict === "blocked") return { end: "blocked", reason: verification.reason };
  if (reason === "unsatisfied") return { end: "finished", unsatisfiedHook: message };
  // An unverified run counts as finished too: the dispatcher's gate decides for itself.
  if (reason === "completed" || reason === "unverified" || reason === "stopped") return { end: "finished" };
  if (reason === "overflow") return { end: "overflow", reason: message };
  const { kind = "", retryAfterMs = 0 } = modelError ?? {};
  const lacksCredit = kind === "billing" && retryAfterMs === 0 && !LIMIT_LIFTS.test(message);
  if (
    lacksCredit ||
    (kind === "auth" && !MODERATED.test(message)) ||
    (kind === "invalid" && UNKNOWN_MODEL.test(message))
  )
    return { end: "fault", reason: message };
  if (kind === "billing" || (kind === "rate_limit" && retryAfterMs > LONG_WAIT_MS)) {
    const stated = /regain access on (\S+) at (\S+) UTC/.exec(message);
    const resetsAt = retryAfterMs > 0 ? Date.now() + retryAfterMs : stated && Date.parse(`${stated[1]}T${stated[2]}Z`);
    return { end: "usage_limit", reason: message, resetsAt: resetsAt || undefined };
  }
  return { end: OUTAGES.includes(kind) && modelError?.retryable !== false ? "outage" : "error", reason: message };
}
