// Keeps track of which changes to the workspace are this session's.
import { relative } from "node:path";
import { messageOf } from "../../core/errors.ts";
import type { Host } from "../../core/extension.ts";
import type { Call } from "../../core/tools/call.ts";
import type { Change, TreeEdit, Trees } from "../../platform/git/trees/index.ts";
import { installedFileTouched, type Terms, unprovenIn, workBegan, workLeft } from "./ledger.ts";
import type { GateSetup } from "./options.ts";

/** The tree as a run found it and the tree that its work is judged against, or why there is none. */
export type Baseline = { trees: Trees; start: string; base: string; since: number } | { problem: string };

export type ChangeTracker = ReturnType<typeof createChangeTracker>;

interface RunState {
  baseline?: Promise<Baseline>;
  /** Snapshots store the files' content. Until the session is about to write, they store hashes only. */
  storesContent?: true;
  /** A call that can write has run. */
  wrote?: true;
  /** The terms are logged. */
  began?: true;
  /** The terms were logged only because a check ran. No work came before, so a new baseline may replace their base. */
  beganWithoutWork?: true;
}

const INSTALLED = /[\s"/](node_modules|site-packages|\.?venv|vendor)["/]/;
const DELEGATES = /^(Agent|SendMessage|vibe_.*)$/;

export function createChangeTracker(host: Host, setup: GateSetup) {
  const unproven = unprovenIn(host.log);
  let opening: Promise<Trees> | undefined;
  let hasBackgroundChild = false;
  /** Set once such a child has written, as it may go on between runs. What changes between runs then counts as ours. */
  let delegated: { left?: string } | undefined;
  let run: RunState = {};

  const mayCopy = async (path: string) => Boolean(run.storesContent || delegated) && setup.mayCopy(path);
  const trees = () =>
    (opening ??= import("../../platform/git/trees/index.ts")
      .then(({ openTrees }) => openTrees(setup.processes, host.identity.cwd, setup.state, mayCopy))
      .catch((error) => {
        opening = undefined;
        throw error;
      }));
  const baseline = () => (run.baseline ??= take().catch((error) => ({ problem: messageOf(error) })));

  async function take(): Promise<Baseline> {
    const open = run.beganWithoutWork ? undefined : unproven();
    const since = Date.now();
    const store = await trees();
    // A run that was killed has left changes that no snapshot holds yet.
    if (open && !open.left) run.storesContent = true;
    const start = await store.snapshot();
    if (!open) return { trees: store, start, base: delegated?.left ?? start, since };
    if (!(await store.resolve(open.base))) {
      const text = "The files as this session found them are no longer stored. Its earlier changes cannot be compared.";
      host.emit({ type: "notice", level: "warning", text });
      return { trees: store, start, base: start, since };
    }
    const base = open.left && !delegated ? await withOthersEdits(store, open.base, open.left, start) : open.base;
    return { trees: store, start, base, since: open.since };
  }

  /** What someone else has changed during this run, or git has in moving HEAD, becomes part of the originals. */
  async function leaveOutOthersChanges(): Promise<void> {
    const { checkpoints } = setup.services;
    const found = await run.baseline;
    if (!found || "problem" in found || !checkpoints) return;
    const changed = checkpoints.takeOthersChanges();
    if (changed.length === 0) return;
    const { trees: store, base, start } = found;
    const now = await store.snapshot();
    // The look comes second, so that it has seen every change that the snapshot holds.
    await checkpoints.refresh();
    const notOurs = changed.filter((path) => !checkpoints.mayHaveEdited(path));
    const theirs = new Set(notOurs.map((path) => relative(store.root, path)));
    const edits = (await store.changes(start, now)).filter(({ path }) => theirs.has(path));
    const nextStart = await store.edit(start, edits.map(editOf));
    const nextBase = await withOthersEdits(store, base, start, nextStart);
    run.baseline = Promise.resolve({ ...found, start: nextStart, base: nextBase });
    const open = unproven();
    if (run.began && open && nextBase !== base) {
      host.log.append(
        workBegan.note({ base: nextBase, since: open.since, checks: open.checks, detected: open.detected }),
      );
    }
  }

  async function latestBaseline(): Promise<Baseline> {
    // While the session has changed nothing, whatever happened since the baseline is someone else's.
    if (!run.wrote && !delegated) run.baseline = undefined;
    else {
      await baseline();
      await setup.services.checkpoints?.refresh();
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
      return Boolean(run.wrote || delegated);
    },
    get wrote() {
      return Boolean(run.wrote);
    },
    /** Before each request. If the last reply's writes were refused, what others change next must not count as ours. */
    forgetUnusedBaseline() {
      if (!run.wrote && !run.began && !delegated) run.baseline = undefined;
    },
    /** Takes the baseline, with the files' content, ahead of the run's first write. */
    async prepareToWrite() {
      if (!run.storesContent) {
        run.storesContent = true;
        run.baseline = undefined;
        run.began = undefined;
      }
      await baseline();
    },
    /** Logs the terms, so that the work stays unproven even if the process dies. */
    async begin(checks: Pick<Terms, "checks" | "detected">) {
      const found = await baseline();
      if ("problem" in found || (run.began && unproven())) return;
      run.began = true;
      run.beganWithoutWork = !run.storesContent && !delegated && !unproven() ? true : undefined;
      host.log.append(workBegan.note({ base: found.base, since: found.since, ...checks }));
    },
    /** Before a call edits an installed dependency, logs what it was. */
    async noteInstalled({ name, input, subject }: Call) {
      if (!INSTALLED.test(JSON.stringify(subject ?? ""))) return;
      const { digestOf, pathsWrittenBy } = await import("../../verification/ignored-files/edits.ts");
      const cwd = (subject && "cwd" in subject && subject.cwd) || host.identity.cwd;
      for (const path of (await pathsWrittenBy(name, input, cwd)).filter((one) => INSTALLED.test(one))) {
        host.log.append(installedFileTouched.note({ path, sha256: digestOf(path) }));
      }
    },
    noteDelegation({ name, input }: Call) {
      const isAwaited = name === "Agent" && !input.run_in_background && !input.name;
      if (DELEGATES.test(name) && !isAwaited) hasBackgroundChild = true;
    },
    noteWrite() {
      run.wrote = true;
    },
    noteChildWrite() {
      run.wrote = true;
      if (hasBackgroundChild) delegated ??= {};
    },
    /** Logs the tree that the run leaves. */
    async record() {
      if (!delegated && !(run.began && unproven())) return;
      const found = run.wrote || delegated ? await latestBaseline() : await baseline();
      if ("problem" in found) return;
      const now = await found.trees.snapshot();
      if (delegated) delegated.left = now;
      if (run.began && unproven()) host.log.append(workLeft.note({ tree: now }));
    },
    reset() {
      run = {};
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
