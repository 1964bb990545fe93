// Who edited an issue's body on Gitea. Its API does not say. The "edited" menu of the issue's page does, but the website
// takes no token, so that works only where the issue can be read without signing in.
import * as z from "zod";
import type { Action, WebPage } from "../github-compatible/adapter.ts";

/** Past this many, Gitea drops revisions from the middle of the history. */
const MAX_REVISIONS = 20;

/** `name` is HTML, and `value` is the revision's id. An issue that was never edited has no revisions. */
const menu = z.object({ results: z.array(z.object({ name: z.string(), value: z.number() })).nullable() });

/** Undefined if Gitea does not show the menu, or shows it in a form that is not known here. */
export async function bodyEditsOnGitea(webPage: WebPage, issue: number): Promise<Action[] | undefined> {
  const { status, headers, text } = await webPage(`/issues/${issue}/content-history/list`);
  if (status >= 500) throw new Error(`Gitea answered ${status} when asked for the edits of issue ${issue}.`);
  if (status !== 200 || !headers.get("content-type")?.includes("json")) return undefined;
  const answer = menu.safeParse(JSON.parse(text)).data;
  if (!answer) return undefined;

  const revisions = (answer.results ?? []).sort((a, b) => a.value - b.value).map(({ name }) => revisionOf(name));
  // The first is the text that the issue was opened with.
  const edits = revisions.slice(1);
  if (edits.some(({ at }) => Number.isNaN(at))) return undefined;
  const last = edits.at(-1);
  return last && revisions.length >= MAX_REVISIONS ? [...edits, { at: last.at }] : edits;
}

/** The login is read from the avatar's address, since the name beside it can be a full name, which anyone can choose. */
function revisionOf(html: string): Action {
  const by = /^<img [^>]*?src="[^"]*\/user\/avatar\/([\w.-]+)\/-?\d+"/.exec(html)?.[1];
  return { by, at: Date.parse(/ datetime="([^"]+)"/.exec(html)?.[1] ?? "") };
}
