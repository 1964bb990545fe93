import type { Pull, PullText } from "../../tracker.ts";
import { checksumOf } from "../markdown/block.ts";
import { findReport, withReport } from "../markdown/description.ts";
import { fitBody, fitTitle } from "../markdown/text.ts";
import { statusOf } from "./api.ts";
import { putComment } from "./comments.ts";
import type { Connection } from "./connection.ts";
import { pullFrom } from "./connection.ts";
import { draftNote, isDraft, ownDraftChanges, setDraft } from "./draft.ts";
import { isRateLimited } from "./rate-limit.ts";
import * as schemas from "./schemas.ts";

const MAX_TRIES = 4;
const MAX_FIRST_LINE = 100;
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

async function openPull({ api, adapter }: Connection, text: PullText): Promise<schemas.ForgePull> {
  const body = withReport("", text.body, draftNote({ draft: text.draft, changes: 0 }));
  return schemas.pull.parse(await adapter.openPull(api, { ...text, body }));
}

/** The title and the base stay as they are. */
async function updatePull(connection: Connection, pull: schemas.ForgePull, text: PullText): Promise<schemas.ForgePull> {
  const { api, adapter } = connection;
  const comment = (key: string, body: string) =>
    putComment(connection, String(pull.number), `${key}-${checksumOf(text.body)}`, body);
  const differs = isDraft(adapter, pull) !== text.draft;
  const changes = await ownDraftChanges(connection, pull, findReport(pull.body));
  const note = changes === undefined ? "" : draftNote({ draft: text.draft, changes: differs ? changes + 1 : changes });

  const whole = withReport(pull.body, text.body, note);
  const fits = whole.length <= adapter.maxBodyLength;
  // The first line is the one that closes the issue.
  const firstLine = text.body.split("\n", 1)[0]?.slice(0, MAX_FIRST_LINE);
  const body = fits ? whole : withReport(pull.body, `${firstLine}\n\n${NO_ROOM}`, note);
  let current = pull;
  if (body !== pull.body && body.length <= adapter.maxBodyLength)
    current = schemas.pull.parse(await api.send("PATCH", `/pulls/${pull.number}`, { body }));

  if (differs && changes !== undefined) await setDraft(connection, current, text.draft);
  else if (differs && text.draft) await comment("not-verified", LEFT_READY);
  if (!fits) await comment("report", text.body);
  return current;
}

export function pullOf({ html_url, state, merged_at }: schemas.ForgePull): Pull {
  return { url: html_url, state: merged_at ? "merged" : state === "open" ? "open" : "closed" };
}
