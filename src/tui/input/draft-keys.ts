// The ways into the draft other than typing: a paste or a drop, Ctrl-V, Ctrl-G and Ctrl-R.
import { matchesKey } from "@earendil-works/pi-tui";
import { messageOf } from "../../core/errors.ts";
import type { Part, PartContext } from "../part.ts";
import { pastedText } from "./field.ts";
import { type SearchEnd, searchHistory } from "./history-search.ts";

export function draftKeysPart({ ui, workspace, feed, field }: PartContext): Part {
  const { screen, dialogs } = ui;
  const { drafting } = workspace;
  let search: ReturnType<typeof searchHistory> | undefined;
  /** Keys that come while the clipboard or the editor is awaited, so that an Enter does not send too soon. */
  let held: string[] | undefined;

  /** Input of earlier sessions. No one knows any more which of its words were pasted. */
  const earlier = new Set(workspace.history());
  /** Whether the last key was ↑ or ↓, which can bring back earlier input. */
  let isBrowsing = false;

  /** Called once the user has settled on a recalled draft, so that input which they only passed is left alone. */
  function onRecalled(text: string): void {
    if (earlier.has(text)) drafting.pasted(text);
  }

  /** Holds keys back until `work` is done. */
  async function awaiting(work: () => Promise<void>): Promise<void> {
    const keys: string[] = [];
    held = keys;
    await work().catch((error) => feed.say(messageOf(error), "warning"));
    held = undefined;
    for (const key of keys) if (!onKey(key)) field.key(key);
    dialogs.typing(!field.isEmpty());
    screen.refresh();
  }

  function insertMentions(mentions: string): void {
    field.editor.insertTextAtCursor(`${/\S$/.test(field.beforeCursor()) ? " " : ""}${mentions} `);
  }

  /** Whether the paste became mentions. */
  function onPaste(text: string): boolean {
    const mentions = drafting.pasted(text);
    const before = field.beforeCursor();
    // A file can be dropped right after a word. Any other path there goes on with what the user is typing.
    const standsAlone = /(^|\s)$/.test(before) || (/^["']?(\/|file:)/.test(text) && !/[@"'`=(/~]$/.test(before));
    if (!mentions || !standsAlone || field.editor.getText().startsWith("!")) return false;
    insertMentions(mentions);
    return true;
  }

  async function openEditor(): Promise<void> {
    try {
      await screen.suspend(async () => field.set(await drafting.edit(field.text())));
    } catch (error) {
      throw new Error(`${messageOf(error)} The draft is unchanged.`);
    }
  }

  function beginSearch(): void {
    search = searchHistory(field.history, onSearchEnd);
    field.coverWith(search.render);
  }

  function onSearchEnd({ chosen, key }: SearchEnd): void {
    search = undefined;
    field.coverWith();
    if (chosen === undefined) return;
    // The draft that the match replaces is one ↑ away.
    field.remember(field.text());
    field.set(chosen);
    onRecalled(chosen);
    if (key) field.key(key);
  }

  function onKey(key: string): boolean {
    const pasted = pastedText(key);
    const wasBrowsing = isBrowsing;
    isBrowsing = matchesKey(key, "up") || matchesKey(key, "down");
    if (wasBrowsing && !isBrowsing) onRecalled(field.text());
    if (held) held.push(key);
    else if (search) search.key(key);
    else if (pasted !== undefined) return onPaste(pasted);
    else if (matchesKey(key, "ctrl+r")) beginSearch();
    else if (matchesKey(key, "ctrl+g")) void awaiting(openEditor);
    else if (matchesKey(key, "ctrl+v")) void awaiting(async () => insertMentions(await drafting.clipboardImage()));
    else return false;
    return true;
  }

  return {
    key(key: string): boolean {
      // These must still interrupt a run while a clipboard program hangs.
      if (held && (matchesKey(key, "escape") || matchesKey(key, "ctrl+c"))) return false;
      const isTaken = onKey(key);
      if (isTaken) dialogs.typing(search !== undefined || !field.isEmpty());
      return isTaken;
    },
  };
}
