// Scans the files before and after each call that can write, and logs what changed and who changed it.

import { messageOf } from "../../core/errors.ts";
import { emitWarning, type Host } from "../../core/extension.ts";
import { newId } from "../../core/log/log.ts";
import type { Call } from "../../core/tools/call.ts";
import { eachOnce } from "../../core/util/memoize.ts";
import { createMutex } from "../../core/util/mutex.ts";
import { type CheckpointOptions, openCheckpoints } from "../../platform/checkpoints/index.ts";
import { filesChanged } from "../../platform/checkpoints/topics.ts";
import { readableName } from "../../platform/files/file-names.ts";
import { isInside } from "../../platform/files/files.ts";
import { realPath } from "../../platform/files/real-path.ts";
import type * as Process from "../../platform/process/spawn.ts";
import { leavesProgramRunning, withAuthors } from "./authors.ts";
import { classify, type Interval, type RunningCall } from "./classify.ts";
import { createScanner, type Scan } from "./scanner.ts";
import { scopeOfCall, scopeOfFiles, type WriteScope } from "./write-scope.ts";

export type Recorder = ReturnType<typeof createRecorder>;

type Child = Pick<Process.Child, "exited" | "isAlive">;

interface Program extends Interval {
  /** Absent for whatever a child's command may have left running, which cannot be seen from here. */
  child?: Child;
  /** The id of the child agent that started it in the background. */
  by?: string;
}

interface CheckJob {
  stop(): Promise<unknown>;
  resume(): void;
}

interface TurnState {
  id: string;
  startedAt: number;
  byOthers: Set<string>;
  bySession: Set<string>;
}

export function createRecorder(host: Host, options: CheckpointOptions) {
  const { cwd } = host.identity;
  const checkpoints = openCheckpoints(cwd, options);
  const stateFolder = realPath(options.state.path("user"));
  // A workspace can itself lie in Gaffer's state, as the worktree of an issue does.
  const isPrivate = (path: string) =>
    isInside(stateFolder, path) && !(isInside(stateFolder, cwd) && isInside(cwd, path));
  const scanner = createScanner(checkpoints, cwd, isPrivate);
  const warn = eachOnce((text) => emitWarning(host, text));
  const inOrder = createMutex();
  const calls = new Set<RunningCall & { by?: string }>();
  let programs: Program[] = [];
  let turn: TurnState | undefined;
  let lastTurn: TurnState | undefined;
  /** Checks that run between turns. What changes meanwhile belongs to the turn whose work they check, if there is one. */
  let checks: (CheckJob & { turn?: TurnState }) | undefined;
  /** Whether the scan that ends the run has been made, and no call has begun since. */
  let hasLastScan = false;
  const recordedTurn = () => turn ?? checks?.turn;

  async function record(scan: Scan): Promise<void> {
    const turn = recordedTurn();
    if (!turn) return;
    const activity = { cwd, calls: [...calls], programs };
    const found = await classify(scan, activity, checkpoints);
    const { byOthers, bySession } = found;
    const { changes, skipped } = withAuthors(found, activity);
    for (const path of byOthers) turn.byOthers.add(readableName(path));
    for (const path of bySession) turn.bySession.add(readableName(path));
    if (changes.length + skipped.length > 0) host.log.append(filesChanged.note({ turn: turn.id, changes, skipped }));
  }

  /** See `scanAll` for `targets`. */
  async function scanAndRecordAll(targets?: readonly string[]): Promise<void> {
    const time = Date.now();
    const ended = programs.filter(({ to, child }) => to !== undefined || child?.isAlive() === false);
    let scan: Scan;
    try {
      scan = await scanner.scanAll(turn?.startedAt ?? time, targets);
    } catch (error) {
      if (!targets || !turn) return;
      warn(`What commands change here cannot be undone. ${messageOf(error)}`);
      host.log.append(filesChanged.note({ turn: turn.id, changes: [], skipped: [{ path: cwd, reason: "unlisted" }] }));
      return record(await scanner.scanPaths(targets));
    }
    await record(scan);
    programs = programs.filter((program) => !ended.includes(program) || (program.to ?? time) > time);
  }

  async function scanAndRecord({ paths, isProgram }: WriteScope): Promise<void> {
    return isProgram ? scanAndRecordAll(paths) : record(await scanner.scanPaths(paths));
  }

  async function beginTurn(): Promise<void> {
    hasLastScan = false;
    // Changes since the last turn are the user's. This scan takes them as the baseline, and records nothing.
    if (!turn) await scanAndRecordAll();
    turn ??= { id: newId(), startedAt: Date.now(), byOthers: new Set(), bySession: new Set() };
    turn.id = host.promptId ?? turn.id;
  }

  /** Returns the function to call when the work has ended. */
  function begin(scope: WriteScope, by?: string): Promise<() => Promise<void>> {
    return inOrder(async () => {
      await beginTurn();
      await scanAndRecord(scope);
      const call: RunningCall & { by?: string } = { scope, by, startedAt: Date.now() };
      calls.add(call);
      return () => {
        call.endedAt = Date.now();
        return inOrder(() => scanAndRecord(scope)).finally(() => calls.delete(call));
      };
    });
  }

  /** A child's call that is still running keeps the turn open. */
  const endRun = () =>
    inOrder(async () => {
      if (!turn) return;
      if (!hasLastScan) await scanAndRecordAll();
      hasLastScan = false;
      if (calls.size > 0) return;
      lastTurn = turn;
      turn = undefined;
      programs = programs.filter(({ child }) => child);
      scanner.releaseCopies();
    });

  return {
    checkpoints,
    beginTurn: () => inOrder(beginTurn),
    beginCall: (call: Omit<Call, "tool">) => begin(scopeOfCall(call)),
    async beginWrite({ paths, by }: { paths: string[]; by: string }) {
      const stopped = checks;
      await stopped?.stop();
      const end = await begin(scopeOfFiles(paths), by);
      return async () => {
        await end();
        // Between runs each write is a turn of its own, so that /undo takes back one at a time.
        if (!host.promptId) await endRun();
        stopped?.resume();
      };
    },
    beginChecks: ({ stop, resume }: CheckJob, ofLastTurn: boolean) =>
      inOrder(async () => {
        // What changed since the turn ended is the user's.
        if (ofLastTurn) await scanAndRecordAll();
        checks = { stop, resume, turn: ofLastTurn ? lastTurn : undefined };
        return () => inOrder(async () => checks?.turn && scanAndRecordAll()).finally(() => (checks = undefined));
      }),
    async beginChildCall({ by, ...call }: Omit<Call, "tool"> & { by: string }) {
      const scope = scopeOfCall(call);
      const end = await begin(scope, by);
      if (leavesProgramRunning(call)) programs.push({ from: Date.now(), by });
      if (scope.isOpaque && !programs.some(({ child }) => !child)) programs.push({ from: Date.now() });
      return end;
    },
    /** Whether the current run has begun to change files, or a child is changing them. */
    isBusy: () => calls.size > 0 || (turn !== undefined && turn.id === host.promptId),
    isInCommand: () => [...calls].some(({ scope }) => scope.isProgram),
    /** Files that change while this process or its descendants run may be its work. */
    watch(child: Child): void {
      if (!recordedTurn()) return;
      const program: Program = { from: Date.now(), child };
      programs.push(program);
      const noteExit = () => {
        if (!child.isAlive()) program.to = Date.now();
      };
      child.exited.then(noteExit, noteExit);
    },
    refresh: (isLast = false) =>
      inOrder(async () => {
        if (!turn) return;
        await scanAndRecordAll();
        hasLastScan = isLast && calls.size === 0;
      }),
    takeOthersChanges(): string[] {
      const paths = [...(turn?.byOthers ?? [])].filter((path) => !turn?.bySession.has(path));
      turn?.byOthers.clear();
      return paths;
    },
    mayHaveEdited: (path: string) => turn?.bySession.has(path) ?? true,
    endRun,
    /** Call it before files are put back. It stops the checks, and records all that has changed so far. */
    async endTurn() {
      await checks?.stop();
      await endRun();
    },
    async close() {
      await checks?.stop();
      await inOrder(async () => checkpoints.blobs.close());
    },
  };
}
