// Reads what maintainers have said on an issue and its pull request. No one else's words leave this file.
import { hashOf } from "../../../core/util/hash.ts";
import { clip } from "../../../core/util/text.ts";
import { requestIn } from "../../follow-up/remarks.ts";
import { eventsInKey } from "../../follow-up/replies.ts";
import type { Remark } from "../../follow-up/types.ts";
import { findBlock, withoutBlock } from "../markdown/block.ts";
import { asShown, withoutInvisible } from "../markdown/text.ts";
import { type Connection, type MayWrite, pullFrom } from "./connection.ts";
import * as schemas from "./schemas.ts";

/** Past this, the oldest remarks are left out. */
const MAX_CHARS = 100_000;
const MAX_REMARK_CHARS = 30_000;
const CODE_LINES = 6;
const MAX_CODE_CHARS = 1200;

/** A forge numbers each kind on its own. */
type Entry = schemas.ForgeComment & { kind: "comment" | "review" | "line" };

export interface Discussion {
  /** Oldest first, but the comments on one line of code stay together. */
  remarks: Remark[];
  /** The ids of the events that Gaffer's replies name. */
  replied: string[];
}

export async function maintainersRemarks(connection: Connection, mayWrite: MayWrite, id: string, branch: string) {
  const pull = await pullFrom(connection, branch);
  return (await readDiscussion(connection, mayWrite, id, pull?.number)).remarks;
}

export async function readDiscussion(connection: Connection, mayWrite: MayWrite, id: string, pull: number | undefined) {
  const entries = (await entriesOf(connection, id, pull)).sort((a, b) => timeOf(a) - timeOf(b));
  const replied: string[] = [];
  const trusted: Entry[] = [];
  for (const entry of entries) {
    const isMaintainers = await mayWrite(entry.user);
    const key = findBlock(entry.body)?.key;
    if (key && (isMaintainers || connection.adapter.isBot(entry.user ?? ""))) replied.push(...eventsInKey(key));
    if (isMaintainers && !entry.minimized) trusted.push(entry);
  }

  const threads = new Map<string, Remark[]>();
  let characters = 0;
  for (const entry of trusted.toReversed()) {
    const remark = remarkOf(entry, trusted);
    if (!remark) continue;
    characters += remark.text.length + (remark.code?.length ?? 0);
    if (characters > MAX_CHARS) break;
    const thread = entry.path ? `${entry.path}:${entry.line}` : `${remark.id}`;
    threads.set(thread, [remark, ...(threads.get(thread) ?? [])]);
  }
  return { remarks: [...threads.values()].reverse().flat(), replied } satisfies Discussion;
}

async function entriesOf({ api, adapter }: Connection, id: string, pull: number | undefined): Promise<Entry[]> {
  const list = (path: string) => adapter.list(api, path, schemas.comment);
  const as = (kind: Entry["kind"], found: schemas.ForgeComment[]) => found.map((one) => ({ ...one, kind }));
  const onIssue = as("comment", await list(`/issues/${id}/comments`));
  if (pull === undefined) return onIssue;
  const reviews = (await list(`/pulls/${pull}/reviews`)).filter(stands);
  return [
    ...onIssue,
    ...as("comment", await list(`/issues/${pull}/comments`)),
    ...as("review", reviews),
    ...as("line", await adapter.lineComments(api, pull, reviews)),
  ];
}

/** Undefined if it says nothing. */
function remarkOf(entry: Entry, all: readonly Entry[]): Remark | undefined {
  const { kind, id, user = "", body, path, line, diff_hunk } = entry;
  const text = clip(asShown(withoutBlock(body)), MAX_REMARK_CHARS);
  const request = requestIn(text) ?? (stillRequestsChanges(entry, all) ? "changes" : undefined);
  if (!text && !request) return undefined;
  const code = clip(withoutInvisible(diff_hunk).trimEnd().split("\n").slice(-CODE_LINES).join("\n"), MAX_CODE_CHARS);
  return {
    id: `${kind}-${id}`,
    digest: hashOf(text),
    at: timeOf(entry),
    author: user,
    text: path ? `${path}${line ? `:${line}` : ""}: ${text}` : text,
    ...(code && { code }),
    ...(request && { request }),
  };
}

/** A reviewer's later approval withdraws the request. The first state is GitHub's word, and the second Gitea's. */
function stillRequestsChanges(entry: Entry, all: readonly Entry[]): boolean {
  if (!["CHANGES_REQUESTED", "REQUEST_CHANGES"].includes(entry.state)) return false;
  return !all.some(({ user, state, id }) => user === entry.user && state === "APPROVED" && id > entry.id);
}

const timeOf = ({ submitted_at, created_at }: schemas.ForgeComment) => Date.parse(submitted_at || created_at);

/** Gitea dismisses a request for changes by itself when its author makes another, which often only adds to it. */
function stands(review: schemas.ForgeComment, _: number, all: schemas.ForgeComment[]): boolean {
  if (["PENDING", "DISMISSED"].includes(review.state)) return false;
  const isRenewal = ({ user, state, dismissed }: schemas.ForgeComment) =>
    user === review.user && state === "REQUEST_CHANGES" && !dismissed;
  return !review.dismissed || (review.state === "REQUEST_CHANGES" && all.some(isRenewal));
}
