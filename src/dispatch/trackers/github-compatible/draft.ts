// Gaffer changes a pull request's draft state only until a person has changed it. The token may be a person's own, so
// the name on a change does not say who made it. Gaffer therefore records how many changes it made, and compares that
// with the pull request's history.

import type { Block } from "../markdown/block.ts";
import type { ForgeAdapter, HistoryEvent } from "./adapter.ts";
import { absentOn } from "./api.ts";
import type { Connection } from "./connection.ts";
import type { ForgePull } from "./schemas.ts";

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
export function draftNote({ draft, changes }: DraftRecord): string {
  return `${draft ? "draft" : "ready"}:${changes}`;
}

export function isDraft(adapter: ForgeAdapter, pull: ForgePull): boolean {
  return pull.draft === true || adapter.draftTitle.pattern.test(pull.title);
}

/** How many times the state has changed, if each change was Gaffer's. Undefined if a person may have made one. */
export async function ownDraftChanges({ api, adapter }: Connection, pull: ForgePull, block: Block | undefined) {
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

export async function setDraft({ api, adapter }: Connection, pull: ForgePull, draft: boolean): Promise<void> {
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
