// Keeps track of which changes to the workspace are this session's.
import { relative } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { emitWarning, type Host } from "../../core/extension.ts";
import type { Call } from "../../core/tools/call.ts";
import { isDependency } from "../../platform/files/tool-folders.ts";
import type { Change, TreeEdit, Trees } from "../../platform/git/trees/index.ts";
import { type CheckPlan, logChildCall, logInstalledFiles } from "../../verification/index.ts";
import type { GateOptions } from "./options.ts";
import { unprovenIn, workBegan, workLeft } from "./unproven-work.ts";

/** `start` is the tree as this run found it, and `base` the tree that its work is compared with. Or why there are none. */
type Baseline = { trees: Trees; start: string; base: string; since: number } | { problem: string };

export type ChangeTracker = ReturnType<typeof createChangeTracker>;

interface RunState {
  baseline?: Promise<Baseline>;
  /** While a run is `reading`, snapshots store only hashes. From its first call that may write, they store content too. */
  phase: "reading" | "about to write" | "wrote";
  /**
   * Whether this run has logged the start of the work. If it did so only to run a check, before any change, the record
   * is `provisional`. The run's first write then makes it `outdated`, and a record with a new base replaces it.
   */
  startRecord: "none" | "logged" | "provisional" | "outdated";
}

/** What has been scanned so far, during `withOneScan`. */
interface SharedScan {
  endsRun: boolean;
  refreshed?: Promise<unknown>;
  snapshot?: { tree: Promise<string>; storesContent: boolean };
}

const newRun = (): RunState => ({ phase: "reading", startRecord: "none" });

export function createChangeTracker(host: Host, options: GateOptions) {
  const unproven = unprovenIn(host.log);
  let opening: Promise<Trees> | undefined;
  let run = newRun();
  /** A child in the background can work between runs. Once one is `writing`, what changes then counts as the session's. */
  let background: "none" | "started" | "writing" = "none";
  /** The tree that the last run left, while a child is `writing`. */
  let leftByLastRun: string | undefined;
  let shared: SharedScan | undefined;

  const folderOf = ({ subject }: Call) => (subject && "cwd" in subject && subject.cwd) || host.identity.cwd;
  const hasLoggedStart = () => run.startRecord === "logged" || run.startRecord === "provisional";
  const isActive = () => run.phase === "wrote" || background === "writing";
  const storesContent = () => run.phase !== "reading" || background === "writing";
  const mayCopy = async (path: string) => storesContent() && options.mayCopy(path);
  const trees = () =>
    (opening ??= import("../../platform/git/trees/index.ts")
      .then(({ openTrees }) => openTrees(options.processes, host.identity.cwd, options.state, mayCopy))
      .then((store): Trees => ({ ...store, snapshot: () => snapshotOf(store) }))
      .catch((error) => {
        opening = undefined;
        throw error;
      }));
  const baseline = () => (run.baseline ??= takeBaseline().catch((error) => ({ problem: messageOf(error) })));

  function snapshotOf(store: Trees): Promise<string> {
    if (!shared) return store.snapshot();
    if (shared.snapshot?.storesContent !== storesContent()) {
      shared.snapshot = { tree: store.snapshot(), storesContent: storesContent() };
    }
    return shared.snapshot.tree;
  }

  function refreshCheckpoints(): Promise<unknown> | undefined {
    const refresh = () => options.services.checkpoints?.refresh(shared?.endsRun);
    if (!shared) return refresh();
    // The snapshot comes first. What the user saves between the two is then in no snapshot, and cannot pass for ours.
    const snapshot = () => trees().then((store) => store.snapshot());
    shared.refreshed ??= snapshot().then(refresh, refresh);
    return shared.refreshed;
  }

  async function takeBaseline(): Promise<Baseline> {
    const open = run.startRecord === "provisional" || run.startRecord === "outdated" ? undefined : unproven();
    const since = Date.now();
    const store = await trees();
    // A run that was killed has left changes that no snapshot holds yet.
    if (open && !open.left && run.phase === "reading") run.phase = "about to write";
    const start = await store.snapshot();
    if (!open) return { trees: store, start, base: leftByLastRun ?? start, since };
    if (!(await store.resolve(open.base))) {
      const text = "The files as this session found them are no longer stored. Its earlier changes cannot be compared.";
      emitWarning(host, text);
      return { trees: store, start, base: start, since };
    }
    const base =
      open.left && background !== "writing" ? await withOthersEdits(store, open.base, open.left, start) : open.base;
    return { trees: store, start, base, since: open.since };
  }

  /** What someone else has changed during this run, or git has in moving HEAD, becomes part of the originals. */
  async function leaveOutOthersChanges(): Promise<void> {
    const { checkpoints } = options.services;
    const found = await run.baseline;
    if (!found || "problem" in found || !checkpoints) return;
    const changed = checkpoints.takeOthersChanges();
    if (changed.length === 0) return;
    const { trees: store, base, start } = found;
    const now = await store.snapshot();
    // Checkpoints are refreshed after the snapshot, so that they know who made each change in it.
    await checkpoints.refresh(shared?.endsRun);
    const notOurs = changed.filter((path) => !checkpoints.mayHaveEdited(path));
    const theirs = new Set(notOurs.map((path) => relative(store.root, path)));
    const edits = (await store.changes(start, now)).filter(({ path }) => theirs.has(path));
    const nextStart = await store.edit(start, edits.map(editOf));
    const nextBase = await withOthersEdits(store, base, start, nextStart);
    run.baseline = Promise.resolve({ ...found, start: nextStart, base: nextBase });
    const open = unproven();
    if (hasLoggedStart() && open && nextBase !== base) {
      host.log.append(
        workBegan.note({ base: nextBase, since: open.since, checks: open.checks, detected: open.detected }),
      );
    }
  }

  async function latestBaseline(): Promise<Baseline> {
    // While the session has changed nothing, whatever happened since the baseline is someone else's.
    if (!isActive()) run.baseline = undefined;
    else {
      await baseline();
      await refreshCheckpoints();
      await leaveOutOthersChanges();
    }
    return baseline();
  }

  return {
    trees,
    unproven,
    latestBaseline,
    leaveOutOthersChanges,
    /** Whether this run, or a child that outlived an earlier one, may have changed files. */
    get active() {
      return isActive();
    },
    get wrote() {
      return run.phase === "wrote";
    },
    /** Whether this run has not even asked to write. */
    get untouched() {
      return run.phase === "reading";
    },
    /** Before each request. If the last reply's writes were refused, what others change next must not count as ours. */
    forgetUnusedBaseline() {
      if (!isActive() && !hasLoggedStart()) run.baseline = undefined;
    },
    /** Takes the baseline, with the files' content, ahead of the run's first write. */
    async prepareToWrite() {
      if (run.phase === "reading") {
        run = { phase: "about to write", startRecord: run.startRecord === "provisional" ? "outdated" : "none" };
      }
      await baseline();
    },
    /** Logs the start of the work, so that it stays unproven even if the process dies. */
    async begin(plan: CheckPlan) {
      const found = await baseline();
      if ("problem" in found || (hasLoggedStart() && unproven())) return;
      run.startRecord = storesContent() || unproven() ? "logged" : "provisional";
      host.log.append(workBegan.note({ base: found.base, since: found.since, ...plan }));
    },
    /** Before a call edits an installed dependency, logs what it was. */
    async noteInstalled(call: Call) {
      const { subject } = call;
      const words = JSON.stringify(subject ?? "").split(/[\s"'>]/);
      if (!words.some(isDependency)) return;
      await logInstalledFiles(host.log, call, folderOf(call));
    },
    noteChildCall: (call: Call, from: number) => logChildCall(host.log, call, folderOf(call), from),
    noteDelegation({ tool, input }: Call) {
      if (background === "none" && tool.delegates && !tool.waitsForAgent?.(input)) background = "started";
    },
    noteWrite() {
      run.phase = "wrote";
    },
    noteChildWrite() {
      run.phase = "wrote";
      if (background === "started") background = "writing";
    },
    /** All of `work` sees the files as its first scan found them. So it must not run a check, or change a file. */
    async withOneScan<Result>(work: () => Promise<Result>, endsRun: boolean): Promise<Result> {
      shared = { endsRun };
      return work().finally(() => (shared = undefined));
    },
    /** Logs the tree that the run leaves. */
    async record() {
      if (background !== "writing" && !(hasLoggedStart() && unproven())) return;
      const found = isActive() ? await latestBaseline() : await baseline();
      if ("problem" in found) return;
      const now = await found.trees.snapshot();
      if (background === "writing") leftByLastRun = now;
      if (hasLoggedStart() && unproven()) host.log.append(workLeft.note({ tree: now }));
    },
    reset() {
      run = newRun();
    },
  };
}

const editOf = ({ path, after }: Change): TreeEdit => after ?? { path };

/** What others changed from `left` to `now` becomes part of the originals, unless this session changed that file too. */
async function withOthersEdits(trees: Trees, base: string, left: string, now: string): Promise<string> {
  if (left === now) return base;
  const ours = new Set((await trees.changes(base, left)).map(({ path }) => path));
  const theirs = (await trees.changes(left, now)).filter(({ path }) => !ours.has(path));
  return trees.edit(base, theirs.map(editOf));
}
