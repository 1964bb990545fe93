import type { Pull, PullText } from "../../tracker.ts";
import { type Block, checksumOf } from "../markdown/block.ts";
import { findReport, withReport } from "../markdown/description.ts";
import { fitBody, fitTitle } from "../markdown/text.ts";
import type { ForgeAdapter, HistoryEvent } from "./adapter.ts";
import { absentOn, statusOf } from "./api.ts";
import { putComment } from "./comments.ts";
import { type Connection, pullFrom } from "./connection.ts";
import { isRateLimited } from "./rate-limit.ts";
import type { ForgePull } from "./schemas.ts";
import * as schemas from "./schemas.ts";

const MAX_TRIES = 4;
const CLOSING_LINE = /^Closes #\S+$/m;
const NO_ROOM = "The report does not fit in this description. It is in a comment below.";
const LEFT_READY =
  "**The work that Gaffer just pushed is not verified.** Gaffer would make this pull request a draft, but a person " +
  "has taken it over, so it stays ready for review. Read the new report before you merge it.";

/**
 * `noWait` fails at a rate limit instead of waiting. Updates use it, since writing back a description that was read
 * before a long wait would erase what people wrote meanwhile.
 */
export async function putPull(connection: Connection, noWait: Connection, wanted: PullText): Promise<Pull> {
  const text = { ...wanted, title: fitTitle(wanted.title), body: fitBody(wanted.body) };
  for (let tries = 1; ; tries++) {
    const found = await pullFrom(connection, text.branch);
    const open = found?.state === "open" ? found : undefined;
    try {
      return pullOf(open ? await updatePull(noWait, open, text) : await openPull(connection, text));
    } catch (error) {
      // Another dispatcher may have opened it since we looked.
      const mayExistAlready = !open && tries === 1 && [409, 422].includes(statusOf(error) ?? 0);
      const canRetry = open && isRateLimited(error) && tries < MAX_TRIES;
      if (!mayExistAlready && !canRetry) throw error;
    }
  }
}

async function openPull({ api, adapter }: Connection, text: PullText): Promise<ForgePull> {
  const body = withReport("", text.body, draftNote({ draft: text.draft, changes: 0 }));
  return schemas.pull.parse(await adapter.openPull(api, { ...text, body }));
}

/** The title and the base stay as they are. */
async function updatePull(connection: Connection, pull: ForgePull, text: PullText): Promise<ForgePull> {
  const { api, adapter } = connection;
  const comment = (key: string, body: string) =>
    putComment(connection, String(pull.number), `${key}-${checksumOf(text.body)}`, body);
  const differs = isDraft(adapter, pull) !== text.draft;
  const changes = await ownDraftChanges(connection, pull, findReport(pull.body));
  const note = changes === undefined ? "" : draftNote({ draft: text.draft, changes: differs ? changes + 1 : changes });

  const whole = withReport(pull.body, text.body, note);
  const fits = whole.length <= adapter.maxBodyLength;
  const shorter = stubsOf(text.body).map((stub) => withReport(pull.body, stub, note));
  const body = [whole, ...shorter].find(({ length }) => length <= adapter.maxBodyLength);
  let current = pull;
  if (body !== undefined && body !== pull.body)
    current = schemas.pull.parse(await api.send("PATCH", `/pulls/${pull.number}`, { body }));

  if (differs && changes !== undefined) await setDraft(connection, current, text.draft);
  else if (differs && text.draft) await comment("not-verified", LEFT_READY);
  if (!fits) await comment("report", text.body);
  return current;
}

/** What can stand for a report that has no room, the longer first: its verdict, and the line that closes the issue. */
function stubsOf(report: string): string[] {
  const [verdict] = report.split("\n", 1);
  const closing = CLOSING_LINE.exec(report)?.[0];
  const stubs = [new Set([verdict, closing, NO_ROOM]), [closing, NO_ROOM]];
  return stubs.map((lines) => [...lines].filter(Boolean).join("\n\n"));
}

export function pullOf({ html_url, state, merged_at, created_at }: ForgePull): Pull {
  return { url: html_url, state: merged_at ? "merged" : state === "open" ? "open" : "closed", openedAt: created_at };
}

// Gaffer changes a pull request's draft state only until a person has changed it. The token may be a person's own, so
// the name on a change does not say who made it. Gaffer therefore records how many changes it made, and compares that
// with the pull request's history.

/** The state that Gaffer last chose, and how many times it has changed the state since it opened the pull request. */
interface DraftRecord {
  draft: boolean;
  changes: number;
}

/** Gitea silently cuts a longer title. */
const MAX_TITLE = 255;
/** How version 0.1.0, which wrote no markers, began a description. */
const UNMARKED_REPORT = /^Closes #\d+\s+\*\*(Draft:|Verified\.)/m;

/** The record, as the note of a block. */
function draftNote({ draft, changes }: DraftRecord): string {
  return `${draft ? "draft" : "ready"}:${changes}`;
}

function isDraft(adapter: ForgeAdapter, pull: ForgePull): boolean {
  return pull.draft === true || adapter.draftTitle.pattern.test(pull.title);
}

/** How many times the state has changed, if each change was Gaffer's. Undefined if a person may have made one. */
async function ownDraftChanges({ api, adapter }: Connection, pull: ForgePull, block: Block | undefined) {
  const record = recordOf(pull, block);
  const { pattern, prefix } = adapter.draftTitle;
  if (!record || prefix.length + pull.title.length > MAX_TITLE) return undefined;
  const history = await adapter.history(api, pull.number).catch(absentOn(404));
  if (!history) return undefined;
  // Any edit of a title with the draft prefix counts as a change of the state.
  const isChange = (event: HistoryEvent) =>
    event.kind === "draft" || (event.kind === "title" && (pattern.test(event.from) || pattern.test(event.to)));
  const changes = history.filter(isChange).length;
  // The record is written before the change, so a crash can leave it one ahead.
  const isAsRecorded = changes === record.changes && isDraft(adapter, pull) === record.draft;
  return isAsRecorded || changes < record.changes ? changes : undefined;
}

async function setDraft({ api, adapter }: Connection, pull: ForgePull, draft: boolean): Promise<void> {
  if (await adapter.setDraftFlag(api, pull, draft)) return;
  const { pattern, prefix } = adapter.draftTitle;
  const title = draft ? prefix + pull.title : pull.title.replace(pattern, "");
  await api.send("PATCH", `/pulls/${pull.number}`, { title });
}

function recordOf(pull: ForgePull, block: Block | undefined): DraftRecord | undefined {
  if (block) {
    const [, state, changes] = /^(draft|ready):(\d+)$/.exec(block.note) ?? [];
    return state ? { draft: state === "draft", changes: Number(changes) } : undefined;
  }
  const headline = UNMARKED_REPORT.exec(pull.body)?.[1];
  return headline ? { draft: headline === "Draft:", changes: 0 } : undefined;
}
