// What the harness sees of one turn of a child. This is the evidence that stands beside its claim.
import { join, relative } from "node:path";
import { messageOf } from "../../core/errors.ts";
import type { Event } from "../../core/event.ts";
import { textOf } from "../../core/model/message.ts";
import { type CallResult, wasDenied } from "../../core/tools/call.ts";
import { oneLine } from "../../core/util/text.ts";
import { isInside } from "../../platform/files/files.ts";
import { type ChangedFile, callSummary, type Evidence } from "./report.ts";
import { type SharedCheckout, writesOf } from "./shared-checkout.ts";
import type { CallFacts, ChildSpec, SubagentContext } from "./types.ts";
import type { ChildWorktree } from "./worktree.ts";

export type EvidenceRecorder = ReturnType<typeof recordEvidence>;

export function recordEvidence(context: SubagentContext, checkout: SharedCheckout, { id, kind, isolated }: ChildSpec) {
  const firstEntry = context.host.log.entries.length;
  const activity = checkout.enter(id, kind === "worker" && !isolated);
  const evidence: Evidence = { files: [], commands: [], denied: [] };
  /** Files that a file tool wrote. */
  const written = new Set<string>();
  /** By the id of an open call: the files that it added to `activity.files`. They are removed if it writes nothing. */
  const reserved = new Map<string, string[]>();
  /** Commands that have started and not yet ended, by call id. */
  const openCommands = new Map<string, string>();
  /** By the id of an open call: tells the checkpoints that it has ended. */
  const checkpointEnds = new Map<string, () => Promise<void>>();
  let base: Promise<string> | undefined;
  let calls = 0;

  /** The changes in the shared checkout since the snapshot, less those that only other agents can have made. */
  async function sharedChanges(): Promise<ChangedFile[]> {
    if (!base) return [];
    const trees = await checkout.trees();
    const others = [...activity.overlapping].filter((other) => other.id !== id);
    const named = (some: typeof others) => [...new Set(some.map((other) => other.id))].join(", ");
    const changes = await trees.changes(await base, await trees.snapshot());
    if (changes.length === 0) return [];
    const { sharesOf } = await import("./own-lines.ts");
    const shareOf = sharesOf(context, context.host.log.entries.slice(firstEntry), id);
    const files: ChangedFile[] = [];
    for (const change of changes) {
      const file = join(trees.root, change.path);
      const editors = named(others.filter((other) => other.files.has(file)));
      const runners = named(others.filter((other) => other.mayWriteAnywhere));
      const isNamed = activity.files.has(file);
      written.delete(file);
      if (!isNamed && !activity.mayWriteAnywhere) continue;
      const share = await shareOf(file);
      if (share === "none" || (!isNamed && editors && share?.isDoubtful !== false)) continue;
      let doubt: string | undefined;
      if (editors && share?.isDoubtful !== false) doubt = `${editors} also edited it`;
      else if (runners && (share ? share.isDoubtful : !isNamed))
        doubt = `${runners} also ran commands in this checkout`;
      const { status, added, removed } = share ?? change;
      files.push({ path: relative(checkout.cwd, file), status, added, removed, ...(doubt && { doubt }) });
    }
    return files;
  }

  return {
    activity,
    get calls() {
      return calls;
    },
    /** Reserves the files that the call will write. Returns a refusal if another worker is editing one of them. */
    async before(call: CallFacts): Promise<string | undefined> {
      const { files, mayWriteAnywhere } = writesOf(call);
      if (isolated || (files.length === 0 && !mayWriteAnywhere)) return undefined;
      for (const file of activity.isWorker ? files : []) {
        const holder = checkout.holderOf(file, activity);
        if (holder) {
          return `${holder.id} is editing ${file}. Leave that file alone, and say in your report what it needs.`;
        }
      }
      const fresh = files.filter((file) => !activity.files.has(file));
      reserved.set(call.id, fresh);
      for (const file of fresh) activity.files.add(file);
      activity.mayWriteAnywhere ||= mayWriteAnywhere;
      return undefined;
    },
    /** Snapshots the checkout, once. It waits for the first call that can write, so a child that only reads needs none. */
    async snapshotBase() {
      base ??= checkout.trees().then((trees) => trees.snapshot());
      await base.catch(() => {});
    },
    onCallEnd: (callId: string, end: () => Promise<void>) => void checkpointEnds.set(callId, end),
    /** Unlike events, this also hears of the calls of the child's own children. */
    async after(call: CallFacts, result: CallResult) {
      const { subject, effect } = call;
      const end = checkpointEnds.get(call.id);
      checkpointEnds.delete(call.id);
      await end?.();
      openCommands.delete(call.id);
      if (effect === "write" && !result.isError) for (const file of writesOf(call).files) written.add(file);
      if (subject && "command" in subject) evidence.commands.push({ command: subject.command, ...exitOf(result) });
    },
    observe(event: Event) {
      if (event.type === "tool_start" && event.name === "Bash") openCommands.set(event.id, String(event.input.command));
      if (event.type !== "tool_end") return;
      const { result } = event;
      calls++;
      openCommands.delete(result.id);
      const didNothing = result.stage !== "run" || (result.isError && result.name !== "Bash");
      if (didNothing) for (const file of reserved.get(result.id) ?? []) activity.files.delete(file);
      reserved.delete(result.id);
      if (!wasDenied(result)) return;
      const reason = oneLine(textOf(result.content), 300);
      evidence.denied.push({ call: callSummary(result), reason });
    },
    async measure(worktree: ChildWorktree | undefined): Promise<Evidence> {
      for (const command of openCommands.values()) evidence.commands.push({ command, ending: "cut off" });
      try {
        // A killed child never reported the end of its open calls.
        await Promise.all([...checkpointEnds.values()].map((end) => end()));
        evidence.files = await (worktree ? worktree.changes() : sharedChanges());
      } catch (error) {
        evidence.unmeasured = messageOf(error);
      }
      const shown = (file: string) => (isInside(checkout.cwd, file) ? relative(checkout.cwd, file) : file);
      if (!worktree && written.size > 0) evidence.alsoWritten = [...written].map(shown);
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
