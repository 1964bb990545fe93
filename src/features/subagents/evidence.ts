// What the harness sees of one turn of a child. This is the evidence that stands beside its claim.
import { join, relative } from "node:path";
import { messageOf } from "../../core/errors.ts";
import type { Event } from "../../core/event.ts";
import { textOf } from "../../core/model/message.ts";
import { type CallResult, wasDenied } from "../../core/tools/call.ts";
import { oneLine } from "../../core/util/text.ts";
import { isInside } from "../../platform/files.ts";
import type { CallFacts } from "./parent.ts";
import { type ChangedFile, type Evidence, gistOf } from "./report.ts";
import { reachOf, type SharedCheckout } from "./shared-checkout.ts";
import type { ChildSpec } from "./types.ts";
import type { Isolation } from "./worktree.ts";

export type Trace = ReturnType<typeof beginTrace>;

export function beginTrace(checkout: SharedCheckout, { id, kind, isolated }: ChildSpec) {
  const activity = checkout.enter(id, kind === "worker" && !isolated);
  const evidence: Evidence = { files: [], commands: [], denied: [] };
  /** Files that a file tool wrote. */
  const written = new Set<string>();
  /** What each open call has newly laid claim to. */
  const claims = new Map<string, string[]>();
  /** Commands that began and have not been seen to end. */
  const begun = new Map<string, string>();
  /** By the id of an open call: tells the checkpoints that it has ended. */
  const endings = new Map<string, () => Promise<void>>();
  let base: Promise<string> | undefined;
  let calls = 0;

  async function sharedChanges(): Promise<ChangedFile[]> {
    if (!base) return [];
    const trees = await checkout.trees();
    const others = [...activity.overlapping].filter((other) => other.id !== id);
    const named = (some: typeof others) => [...new Set(some.map((other) => other.id))].join(", ");
    const changes = await trees.changes(await base, await trees.snapshot());
    return changes.flatMap(({ path, status, added, removed }): ChangedFile[] => {
      const file = join(trees.root, path);
      const editors = named(others.filter((other) => other.files.has(file)));
      const runners = named(others.filter((other) => other.mayWriteAnywhere));
      const isOwn = activity.files.has(file);
      written.delete(file);
      if (!isOwn && (editors || !activity.mayWriteAnywhere)) return [];
      const doubt = editors
        ? `${editors} also edited it`
        : !isOwn && runners && `${runners} also ran commands in this checkout`;
      return [{ path: relative(checkout.cwd, file), status, added, removed, ...(doubt && { doubt }) }];
    });
  }

  return {
    activity,
    get calls() {
      return calls;
    },
    /** Returns why the call is refused, if it is. */
    async before(call: CallFacts): Promise<string | undefined> {
      const { files, mayWriteAnywhere } = reachOf(call);
      if (isolated || (files.length === 0 && !mayWriteAnywhere)) return undefined;
      for (const file of activity.isWorker ? files : []) {
        const holder = checkout.holderOf(file, activity);
        if (holder)
          return `${holder.id} is editing ${file}. Leave that file alone, and say in your report what it needs.`;
      }
      const fresh = files.filter((file) => !activity.files.has(file));
      claims.set(call.id, fresh);
      for (const file of fresh) activity.files.add(file);
      activity.mayWriteAnywhere ||= mayWriteAnywhere;
      return undefined;
    },
    /** Before a call that can write, so that a child that only reads stores no file. */
    async takeBase() {
      base ??= checkout.trees().then((trees) => trees.snapshot());
      await base.catch(() => {});
    },
    onCallEnd: (callId: string, end: () => Promise<void>) => void endings.set(callId, end),
    /** Unlike events, this also hears of the calls of the child's own children. */
    async after(call: CallFacts, result: CallResult) {
      const { subject, effect } = call;
      const end = endings.get(call.id);
      endings.delete(call.id);
      await end?.();
      begun.delete(call.id);
      if (effect === "write" && !result.isError) for (const file of reachOf(call).files) written.add(file);
      if (subject && "command" in subject) evidence.commands.push({ command: subject.command, ...exitOf(result) });
    },
    observe(event: Event) {
      if (event.type === "tool_start" && event.name === "Bash") begun.set(event.id, String(event.input.command));
      if (event.type !== "tool_end") return;
      const { result } = event;
      calls++;
      begun.delete(result.id);
      const didNothing = result.stage !== "run" || (result.isError && result.name !== "Bash");
      for (const file of (didNothing && claims.get(result.id)) || []) activity.files.delete(file);
      claims.delete(result.id);
      if (!wasDenied(result)) return;
      const reason = oneLine(textOf(result.content), 300);
      evidence.denied.push({ call: gistOf(result.name, result.input, checkout.cwd), reason });
    },
    async measure(isolation: Isolation | undefined): Promise<Evidence> {
      for (const command of begun.values()) evidence.commands.push({ command, ending: "cut off" });
      try {
        // A child that was killed has not said that its calls ended.
        await Promise.all([...endings.values()].map((end) => end()));
        evidence.files = await (isolation ? isolation.changes() : sharedChanges());
      } catch (error) {
        evidence.unmeasured = messageOf(error);
      }
      const shown = (file: string) => (isInside(checkout.cwd, file) ? relative(checkout.cwd, file) : file);
      if (!isolation && written.size > 0) evidence.alsoWritten = [...written].map(shown);
      return evidence;
    },
    end: () => checkout.leave(activity),
  };
}

function exitOf({ data, isError }: CallResult): Omit<Evidence["commands"][number], "command"> {
  const { exitCode, interrupted, backgroundTaskId } = Object(data);
  if (backgroundTaskId) return { ending: "started in the background" };
  if (interrupted) return { ending: "cut off" };
  if (!isError) return { exitCode: 0 };
  return typeof exitCode === "number" ? { exitCode } : { ending: "failed" };
}
