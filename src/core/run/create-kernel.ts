import type { Extension, ExtensionFactory, Host, Identity } from "../extension.ts";
import { conversationOf } from "../log/conversation.ts";
import type { Log } from "../log/log.ts";
import { NO_REDACTION, type Redaction } from "../log/redaction.ts";
import type { Effort, Model } from "../model/model.ts";
import { newCallId } from "../model/reply.ts";
import { DEFAULT_RETRY, type RetryPolicy } from "../model/request.ts";
import { authorize, checkRules, Refusal } from "../tools/authorize.ts";
import { runCall } from "../tools/pipeline.ts";
import { specOf, type Tool } from "../tools/tool.ts";
import { memoize } from "../util/memoize.ts";
import type { Drain, Inbox } from "./inbox.ts";
import { deliverContext } from "./input.ts";
import type { Approver } from "./question.ts";
import { ask } from "./question.ts";
import { sideCall } from "./turn.ts";
import type { Kernel, Limits, Run } from "./types.ts";

export interface KernelOptions {
  /** Asked before each request, so the model can change during a session. */
  model(): Model;
  effort?(): Effort | undefined;
  extensions: readonly ExtensionFactory[];
  limits?: Limits;
  retry?: Partial<RetryPolicy>;
  spill?: Kernel["spill"];
  redactor?: Redaction;
}

interface KernelDependencies extends Pick<Host, "emit" | "lifetime"> {
  identity: Identity;
  log: Log;
  inbox: Inbox & Drain;
  approver: Approver | undefined;
  currentRun(): Run | undefined;
}

/** Builds the Host, and with it the session's extensions. */
export function createKernel(options: KernelOptions, dependencies: KernelDependencies): Kernel {
  const { identity, log, inbox, lifetime, approver, currentRun } = dependencies;
  const { redact, placeholderIn } = options.redactor ?? NO_REDACTION;
  const emit: Host["emit"] = (event) =>
    dependencies.emit(event.type === "text" || event.type === "thinking" ? event : redact(event));
  // Each text is redacted only once. Otherwise a secret learned later would change the prompt, and miss the cache.
  const systemTexts = new Map<string, string>();
  const systemOf = (extension: Extension) => {
    const text = extension.system?.() ?? "";
    const safe = systemTexts.get(text) ?? redact(text);
    systemTexts.set(text, safe);
    return safe;
  };
  const extensions: Extension[] = [];
  const retry = { ...DEFAULT_RETRY, ...options.retry };
  const messages = conversationOf(log);
  const cachedSpec = memoize((tool: Tool) => redact(specOf(tool)));
  // A later tool replaces an earlier one of the same name, so a host can override a built-in.
  const toolsByName = () => {
    const byName = new Map<string, Tool>();
    for (const one of extensions) for (const tool of one.tools?.() ?? []) byName.set(tool.name, tool);
    return byName;
  };

  const host: Host = {
    identity,
    log,
    inbox,
    emit,
    redact,
    placeholderIn,
    lifetime,
    attended: approver !== undefined,
    model: options.model,
    get signal() {
      return currentRun()?.signal ?? lifetime;
    },
    get workSignal() {
      return currentRun()?.toolSignal ?? lifetime;
    },
    get promptId() {
      return currentRun()?.id;
    },
    halt(reason, message) {
      const run = currentRun();
      if (run) run.halted ??= { reason, message };
    },
    tools: () => [...toolsByName().values()].filter((tool) => !extensions.some((one) => one.hides?.(tool))),
    findTool: (name) => toolsByName().get(name),
    step() {
      const systemParts = extensions.map((one) => ({ name: one.name, text: systemOf(one) }));
      const effort = options.effort?.();
      return {
        model: options.model(),
        system: systemParts.flatMap(({ text }) => text || []).join("\n\n"),
        systemParts: systemParts.filter(({ text }) => text),
        messages: messages(),
        tools: host.tools().flatMap((tool) => (tool.deferred ? [] : [cachedSpec(tool)])),
        cacheKey: identity.sessionId,
        ...(effort && { effort }),
      };
    },
    complete(purpose, request, signal = host.signal) {
      const step = { model: options.model(), system: "", tools: [], ...request };
      const safe = step.messages.map((message) => (message.role === "user" ? redact(message) : message));
      return sideCall({ ...host, signal }, retry, purpose, { ...step, messages: safe });
    },
    deliverContext: (tokens) => deliverContext(kernel, tokens),
    rewind: async (work) => (await import("./around-rewind.ts")).aroundRewind(kernel, work),
    ask: (question, signal = host.signal) => ask(redact(question), extensions, approver, signal),
    judge: (name, input) => checkRules(kernel, { id: newCallId(), name, input, hypothetical: true }),
    async permit(name, input, asker) {
      const askFor: Host["ask"] = (question) => host.ask({ ...question, from: asker?.from }, asker?.signal);
      const asking = asker ? { ...kernel, host: { ...host, signal: asker.signal, ask: askFor } } : kernel;
      try {
        await authorize(asking, { id: newCallId(), name, input, hypothetical: true });
        return undefined;
      } catch (error) {
        if (error instanceof Refusal) return error.message;
        throw error;
      }
    },
    async call(name, input) {
      const result = await runCall(kernel, { id: newCallId(), name, input }, host.signal);
      emit({ type: "tool_end", result });
      return result;
    },
  };
  const kernel: Kernel = {
    host,
    inbox,
    extensions,
    retry,
    limits: options.limits ?? {},
    spill: options.spill,
  };
  for (const factory of options.extensions) extensions.push(factory(host));
  return kernel;
}
