// Adds hooks' output to the model's context: each is capped, all share a budget, and repeats become a short reminder.

import { join } from "node:path";
import { emitWarning } from "../../core/extension.ts";
import { keysInView } from "../../core/log/conversation.ts";
import { estimateTokens } from "../../core/model/tokens.ts";
import { hashOf } from "../../core/util/hash.ts";
import { head, oneLine } from "../../core/util/text.ts";
import { writeAtomically } from "../../platform/files/files.ts";
import type { HookSession } from "./dependencies.ts";
import { labelOf } from "./registry.ts";
import type { FinishedHook } from "./run.ts";

const MAX_CHARS = 10_000;
const PREVIEW_CHARS = 2_000;
/** Below this, a reminder would save nothing. */
const LONG_CHARS = 500;
/** The part of the model's window that hooks may fill between two requests. */
const WINDOW_SHARE = 0.05;
const MIN_BUDGET_TOKENS = 1_000;

export function createInjector({ host, config, state }: HookSession) {
  const { budget: budgetChars, dedupe = true } = config.settings.hookContext ?? {};
  const costOf = (text: string) => (budgetChars === undefined ? estimateTokens(text) : text.length);
  const budget = () => budgetChars ?? Math.max(MIN_BUDGET_TOKENS, Math.floor(host.model().window * WINDOW_SHARE));
  const queued = new Set<{ key?: string; cost: number }>();
  const inView = keysInView(host.log);

  /** Says where the model can read the whole text. Empty if the file cannot be written. */
  function pointerTo(text: string): string {
    try {
      const path = join(state.dir("session", "output"), `hook-${hashOf(text)}.txt`);
      writeAtomically(path, text);
      return ` The whole text is in ${path}`;
    } catch {
      return "";
    }
  }

  function shorten({ title }: FinishedHook, text: string, length: number, why: string): string {
    const pointer = pointerTo(text);
    emitWarning(host, `${title} gave ${text.length} characters, cut to ${length}: ${why}.${pointer}`);
    return `${head(text, length)}\n[${title} is cut here.${pointer}]`.trimStart();
  }

  /** `whole` is false if the budget cut the text. It then does not count as seen, and may be sent in full later. */
  function fit(from: FinishedHook, text: string, minChars: number): { content: string; whole: boolean } {
    const allowed = text.length > MAX_CHARS ? head(text, PREVIEW_CHARS) : text;
    const spent = [...queued].reduce((sum, { cost }) => sum + cost, 0);
    const left = Math.max(0, budget() - spent);
    const length = Math.max(minChars, Math.floor((allowed.length * left) / costOf(allowed)));
    if (length < allowed.length) {
      const unit = budgetChars === undefined ? "tokens" : "characters";
      const why = `hooks together may add ${budget()} ${unit} to a request (hookContext.budget)`;
      return { content: shorten(from, text, length, why), whole: false };
    }
    if (allowed === text) return { content: text, whole: true };
    return { content: shorten(from, text, allowed.length, `one hook may add ${MAX_CHARS}`), whole: true };
  }

  function push({ handler }: FinishedHook, content: string, passive: boolean, key?: string) {
    const item = { key, cost: costOf(content) };
    queued.add(item);
    const source = `hook:${handler.event}:${labelOf(handler, 60)}`;
    host.inbox.push({ source, content, passive, key, onDelivered: () => queued.delete(item) });
  }

  return {
    /** Adds context to the next request. */
    addContext(from: FinishedHook, text: string) {
      const key = dedupe && text.length >= LONG_CHARS ? `hook:${hashOf(text)}` : undefined;
      if (key && (inView().has(key) || [...queued].some((item) => item.key === key))) {
        return push(from, `Unchanged, and still in force: "${oneLine(text, 60)}"${pointerTo(text)}`, true);
      }
      const { content, whole } = fit(from, text, 0);
      push(from, content, true, whole ? key : undefined);
    },
    /** Passes on what the model must act on. It is never replaced by a reminder, nor cut to nothing. */
    addFeedback: (from: FinishedHook, text: string, { passive }: { passive: boolean }) =>
      push(from, fit(from, text, PREVIEW_CHARS).content, passive),
  };
}
