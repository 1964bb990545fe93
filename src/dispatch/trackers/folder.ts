// A board that is a folder of `<id>.md` files. It is only ever read.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { codeOf, UsageError, userErrorMessage } from "../../core/errors.ts";
import { readStrictText } from "../../platform/files/files.ts";
import type { Issue } from "../job.ts";
import type { Tracker } from "../tracker.ts";
import { MAX_ISSUE_BYTES } from "./context.ts";
import { MARKDOWN, parseIssueFile } from "./issue-file.ts";

const NOT_AN_ISSUE = /^([._]|~\$|readme\.)/i;

/** Each id with its files: one, unless two names differ only in their ending or their Unicode form. */
type Listing = ReadonlyMap<string, string[]>;

type IssueFile = NonNullable<Awaited<ReturnType<typeof read>>>;

export function folderTracker(folder: string, warn: (text: string) => void): Tracker {
  return {
    name: folder,
    ready: async () => (await readFolder(folder, warn)).issues,
    async get(given) {
      const id = given.normalize("NFC");
      const listing = list(folder);
      const file = await read(listing.get(id));
      return file?.state === "open" ? issueOf(id, file, listing, warn) : undefined;
    },
  };
}

/** The issues that are ready. `withheld` has the ids of those that are neither ready nor closed, with the reason. */
export async function readFolder(folder: string, warn: (text: string) => void) {
  const listing = list(folder);
  const issues: Issue[] = [];
  const withheld = new Map<string, "draft" | "unreadable">();
  for (const [id, paths] of listing) {
    try {
      const file = await read(paths);
      if (file?.state === "open") issues.push(await issueOf(id, file, listing, warn));
      if (file?.state === "draft") withheld.set(id, "draft");
    } catch (error) {
      warn(`Issue ${id} is skipped. ${userErrorMessage(error)}`);
      withheld.set(id, "unreadable");
    }
  }
  return { issues, withheld };
}

async function issueOf(id: string, file: IssueFile, listing: Listing, warn: (text: string) => void): Promise<Issue> {
  const { path, title, body, priority, createdAt } = file;
  for (const problem of file.problems) warn(`${path}: ${problem}`);
  const blockedBy: string[] = [];
  for (const blocker of file.blockedBy) {
    // A typo must not start the issue early, so a blocker that cannot be found or read still blocks.
    if (!listing.has(blocker)) {
      warn(`${path}: its blocker "${blocker}" is not on the board. Unless that has passed, this issue waits.`);
    }
    const other = await read(listing.get(blocker)).catch(() => undefined);
    if (other?.state !== "closed") blockedBy.push(blocker);
  }
  return { id, title, body, priority, createdAt, blockedBy };
}

function list(folder: string): Listing {
  const listing = new Map<string, string[]>();
  try {
    for (const name of readdirSync(folder).sort()) {
      if (!MARKDOWN.test(name) || NOT_AN_ISSUE.test(name)) continue;
      const id = name.replace(MARKDOWN, "").normalize("NFC");
      listing.set(id, [...(listing.get(id) ?? []), join(folder, name)]);
    }
  } catch (error) {
    const cause = { ENOENT: "does not exist", ENOTDIR: "is not a folder" }[codeOf(error) ?? ""];
    const what = cause ?? `cannot be read (${userErrorMessage(error)})`;
    throw new UsageError(`The board ${folder} ${what}. A board is a folder of <id>.md files.`);
  }
  return listing;
}

async function read(paths: readonly string[] = []) {
  const [path, duplicate] = paths;
  if (duplicate) throw new Error(`${path} and ${duplicate} have the same id. Rename one.`);
  const text = path && readStrictText(path, MAX_ISSUE_BYTES);
  if (path === undefined || text === undefined) return undefined;
  // Issues are taken oldest first. An edit must not change that order, so the birth time is used where there is one.
  const { birthtimeMs, mtimeMs } = statSync(path);
  const createdAt = new Date(Math.min(birthtimeMs || mtimeMs, mtimeMs)).toISOString();
  const file = await parseIssueFile(text).catch((error) => {
    throw new Error(`${path}: ${userErrorMessage(error)}`);
  });
  return { ...file, path, createdAt };
}
