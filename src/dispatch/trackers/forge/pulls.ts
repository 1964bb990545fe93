import type { Pull } from "../../tracker.ts";
import type { Connection } from "./access.ts";
import { statusOf } from "./api.ts";
import { checksumOf } from "./block.ts";
import { putComment } from "./comments.ts";
import { findReport, withReport } from "./description.ts";
import type { PullText } from "./dialect.ts";
import { draftNote, isDraft, ownDraftChanges, setDraft } from "./draft.ts";
import { pullFrom } from "./find-pull.ts";
import { isRateLimited } from "./rate-limit.ts";
import * as shapes from "./shapes.ts";
import { fitBody, fitTitle } from "./text.ts";

const MAX_TRIES = 4;
const MAX_FIRST_LINE = 100;
const NO_ROOM = "The report does not fit in this description. It is in a comment below.";
const LEFT_READY =
  "**The work that Gaffer just pushed is not verified.** Gaffer would make this pull request a draft, but a person " +
  "has taken it over, so it stays ready for review. Read the new report before you merge it.";

/**
 * `impatient` fails rather than wait for a rate limit. Updates go through it, since a description that was read before
 * a long wait would erase what people wrote during it.
 */
export async function putPull(connection: Connection, impatient: Connection, wanted: PullText): Promise<Pull> {
  const text = { ...wanted, title: fitTitle(wanted.title), body: fitBody(wanted.body) };
  for (let tries = 1; ; tries++) {
    const found = await pullFrom(connection, text.branch);
    const open = found?.state === "open" ? found : undefined;
    try {
      return pullOf(open ? await updatePull(impatient, open, text) : await openPull(connection, text));
    } catch (error) {
      // Another dispatcher may have opened it since we looked.
      const mayHaveRival = !open && tries === 1 && [409, 422].includes(statusOf(error) ?? 0);
      const mayGoOn = open && isRateLimited(error) && tries < MAX_TRIES;
      if (!mayHaveRival && !mayGoOn) throw error;
    }
  }
}

async function openPull({ api, dialect }: Connection, text: PullText): Promise<shapes.ForgePull> {
  const body = withReport("", text.body, draftNote({ draft: text.draft, changes: 0 }));
  return shapes.pull.parse(await dialect.openPull(api, { ...text, body }));
}

/** The title and the base stay as they are. */
async function updatePull(connection: Connection, pull: shapes.ForgePull, text: PullText): Promise<shapes.ForgePull> {
  const { api, dialect } = connection;
  const comment = (key: string, body: string) =>
    putComment(connection, String(pull.number), `${key}-${checksumOf(text.body)}`, body);
  const differs = isDraft(dialect, pull) !== text.draft;
  const changes = await ownDraftChanges(connection, pull, findReport(pull.body));
  const note = changes === undefined ? "" : draftNote({ draft: text.draft, changes: differs ? changes + 1 : changes });

  const whole = withReport(pull.body, text.body, note);
  const fits = whole.length <= dialect.maxBodyLength;
  // The first line is the one that closes the issue.
  const firstLine = text.body.split("\n", 1)[0]?.slice(0, MAX_FIRST_LINE);
  const body = fits ? whole : withReport(pull.body, `${firstLine}\n\n${NO_ROOM}`, note);
  let current = pull;
  if (body !== pull.body && body.length <= dialect.maxBodyLength)
    current = shapes.pull.parse(await api.send("PATCH", `/pulls/${pull.number}`, { body }));

  if (differs && changes !== undefined) await setDraft(connection, current, text.draft);
  else if (differs && text.draft) await comment("not-verified", LEFT_READY);
  if (!fits) await comment("report", text.body);
  return current;
}

export function pullOf({ html_url, state, merged_at }: shapes.ForgePull): Pull {
  return { url: html_url, state: merged_at ? "merged" : state === "open" ? "open" : "closed" };
}
