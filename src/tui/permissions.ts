// Shift-Tab, and /permissions as a dialog.
import { messageOf } from "../core/errors.ts";
import { oneLine } from "../core/util/text.ts";
import type { PermissionMode } from "../sdk/index.ts";
import type { DialogReply } from "./dialogs/dialog.ts";
import type { Part, PartContext } from "./part.ts";

/** One entry of `/permissions json`. */
interface ListedRule {
  kind: string;
  rule: string;
  source: string;
  removable: boolean;
}

const EXAMPLE = "A rule, such as Bash(npm test *) or Read(.env)";
const ADDITIONS = [
  { kind: "allow", label: "Allow", detail: "add a rule for calls that run unasked", placeholder: EXAMPLE },
  { kind: "ask", label: "Ask", detail: "add a rule for calls that need approval in every mode", placeholder: EXAMPLE },
  { kind: "deny", label: "Deny", detail: "add a rule for calls that never run", placeholder: EXAMPLE },
];

export function permissionsPart({ ui, session, feed }: PartContext): Part {
  const closing = new AbortController();
  const run = async (args: string) => feed.say((await session.command(`/permissions ${args}`)) ?? "");

  /** `refused` is an earlier reply whose rule could not be added. The dialog opens with it, for the user to correct. */
  async function offerChange(refused?: DialogReply): Promise<void> {
    const rules: ListedRule[] = JSON.parse((await session.command("/permissions json")) ?? "[]");
    const options = [{ label: "No change" }, ...ADDITIONS, ...(rules.length > 0 ? [{ label: "Remove a rule" }] : [])];
    const title = "Change the rules of this folder?";
    const dialog = { title, options, initial: refused?.chosen[0], text: refused?.text };
    const reply = await ui.dialogs.ask(dialog, closing.signal);
    const chosen = reply?.chosen[0];
    if (!chosen) return;
    const addition = ADDITIONS[chosen - 1];
    if (!addition) return offerRemoval(rules);
    if (reply.text.trim() === "") return;
    try {
      await run(`${addition.kind} ${reply.text}`);
    } catch (error) {
      feed.say(messageOf(error), "error");
      await offerChange(reply);
    }
  }

  async function offerRemoval(rules: readonly ListedRule[]): Promise<void> {
    const sorted = rules.toSorted((a, b) => Number(b.removable) - Number(a.removable));
    const choices = sorted.map(({ kind, rule, source, removable }) => ({
      label: oneLine(removable ? rule : `${rule}  (${source})`, 300),
      detail: kind.padEnd(5),
    }));
    const dialog = { title: "Remove which rule?", options: choices, searchable: true };
    const picked = sorted[(await ui.dialogs.ask(dialog, closing.signal))?.chosen[0] ?? -1];
    if (picked) await run(`remove ${picked.kind} ${picked.rule}`);
  }

  async function permissions(args: string): Promise<void> {
    await run(args);
    if (args === "") await offerChange();
  }
  return { handlers: { permissions }, close: () => closing.abort() };
}

/** Returns the function that moves to the next permission mode. */
export function modeCycle({ session, feed, status }: PartContext): () => void {
  // It reaches bypassPermissions or dontAsk only if the session started in that mode.
  let modes = [...new Set<PermissionMode>(["default", "acceptEdits", "plan", "auto", session.mode])];
  let pending = Promise.resolve();

  async function step(): Promise<void> {
    const next = modes[(modes.indexOf(session.mode) + 1) % modes.length] ?? "default";
    try {
      await session.setMode(next);
      status.update();
    } catch (error) {
      feed.say(messageOf(error), "warning");
      if (next !== "auto") return;
      modes = modes.filter((mode) => mode !== next);
      await step();
    }
  }
  // A sandbox takes a moment to open, and a key that is pressed meanwhile counts from the new mode.
  return () => void (pending = pending.then(step));
}
