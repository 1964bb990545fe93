// The jobs of one repository, in SQLite. This is the only file that knows libsql and its quirks.
import Database from "libsql";
import { codeOf, messageOf, UsageError } from "../../../core/errors.ts";
import { markIsAlive, processMark } from "../../../platform/files/lock.ts";
import { mayReplace } from "../../engine.ts";
import { endedFromOutside, isFinished, type Job, type Policy } from "../../job.ts";

const QUEUE_VERSION = 1;

export interface QueueEntry {
  job: Job;
  policy: Policy;
}

interface Row {
  id: string;
  job: string;
  policy: string;
  owner: string | null;
  revision: number;
}

export function openQueue(path: string) {
  const database = new Database(path);
  // In libsql a failed statement keeps failing, and only `all` reports errors reliably. So each query prepares its own.
  const query = (sql: string, ...values: (string | number | null)[]) => database.prepare(sql).all(values) as Row[];
  // A write that meets a busy database outside a transaction breaks the connection's next commit.
  const write = <Result>(work: () => Result): Result => {
    try {
      database.exec("begin immediate");
      const result = work();
      database.exec("commit");
      return result;
    } catch (error) {
      try {
        database.exec("rollback");
      } catch {
        // None was begun, or the disk is full and SQLite has rolled back by itself.
      }
      if (!codeOf(error)?.startsWith("SQLITE_")) throw error;
      throw new Error(`Cannot write the queue ${path}: ${messageOf(error)}.`);
    }
  };
  database.exec("pragma busy_timeout = 30000");
  write(() => {
    const [{ user_version = 0 } = {}] = database.prepare("pragma user_version").all([]) as { user_version?: number }[];
    if (user_version > QUEUE_VERSION)
      throw new UsageError(`${path} was written by a newer Gaffer. Upgrade to open it.`);
    if (user_version === QUEUE_VERSION) return;
    database.exec(`
      create table jobs (
        id text primary key, job text not null, policy text not null, done integer not null,
        owner text, cancel integer not null default 0, revision integer not null);
      create index jobs_by_revision on jobs (revision);
      create index unfinished_jobs on jobs (done);
      pragma user_version = ${QUEUE_VERSION}`);
  });

  const me = processMark();
  const nextRevision = "(select coalesce(max(revision), 0) + 1 from jobs)";
  const isDone = (job: Job) => Number(isFinished(job));
  const store = (job: Job) =>
    query(
      `update jobs set job = ?, done = ?, revision = ${nextRevision} where id = ?`,
      JSON.stringify(job),
      isDone(job),
      job.issue.id,
    );
  const isOrphan = ({ owner }: Row) => owner === null || !markIsAlive(owner);
  const orphans = () =>
    query("select * from jobs where done = 0 and owner is not ? order by rowid", me).filter(isOrphan);
  // Each read parses only the rows that have changed since the last.
  const known = new Map<string, Job>();
  let readUpTo = 0;

  return {
    /** Adds a job unless its issue has one, other than `replacing` once that is finished. */
    add: ({ job, policy }: QueueEntry, replacing: Job | undefined) =>
      write(() => {
        const [row] = query("select job from jobs where id = ?", job.issue.id);
        if (row && !mayReplace(JSON.parse(row.job), replacing)) return false;
        const sql = `insert or replace into jobs (id, job, policy, done, revision) values (?, ?, ?, ?, ${nextRevision})`;
        query(sql, job.issue.id, JSON.stringify(job), JSON.stringify(policy), isDone(job));
        return true;
      }),
    /** Makes this process the owner of up to `limit` unfinished jobs that have no living owner. */
    adopt(wanted: (job: Job) => boolean, limit: number) {
      const available = () =>
        orphans()
          .map((row): QueueEntry => ({ job: JSON.parse(row.job), policy: JSON.parse(row.policy) }))
          .filter(({ job }) => wanted(job))
          .slice(0, Math.max(0, limit));
      if (available().length === 0) return [];
      return write(() => {
        const entries = available();
        for (const { job } of entries) query("update jobs set owner = ? where id = ?", me, job.issue.id);
        return entries;
      });
    },
    save: (job: Job) => void write(() => store(job)),
    disown: (id: string) => void write(() => query("update jobs set owner = null where id = ? and owner = ?", id, me)),
    /** Asks the owner to cancel. A job without one is finished here and now. */
    cancel: (id: string) =>
      write(() => {
        const [row] = query("select * from jobs where id = ? and done = 0", id);
        if (!row) return false;
        if (isOrphan(row))
          store(endedFromOutside(JSON.parse(row.job), { outcome: "cancelled", finishedAt: Date.now() }));
        else query("update jobs set cancel = 1 where id = ?", id);
        return true;
      }),
    cancelled: () => query("select id from jobs where done = 0 and cancel = 1 and owner = ?", me).map((row) => row.id),
    /** The ids of unfinished jobs that have no living owner. */
    unowned: () => orphans().map((row) => row.id),
    jobs() {
      for (const row of query("select id, job, revision from jobs where revision > ? order by revision", readUpTo)) {
        known.set(row.id, JSON.parse(row.job));
        readUpTo = row.revision;
      }
      return [...known.values()].sort((a, b) => a.claimedAt - b.claimedAt);
    },
    close: () => void database.close(),
  };
}
