// Reads what a prompt mentions, through the rules and hooks, and tells the user of each mention that attaches nothing.
import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { emitWarning, type Host } from "../../core/extension.ts";
import { attachedFile, quotedName } from "../../core/model/file-data.ts";
import { type Content, mediaOf, textOf, toContent } from "../../core/model/message.ts";
import type { CallResult } from "../../core/tools/call.ts";
import { count, listOf, oneLine } from "../../core/util/text.ts";
import { isInside, pathKind } from "../../platform/files/files.ts";
import { realPath } from "../../platform/files/real-path.ts";
import { findMentions, type Mention } from "./find-mentions.ts";
import type { Place } from "./written-paths.ts";

interface Context {
  host: Host;
  env: Place["env"];
  shortPath(path: string): string;
  pastes: ReadonlySet<string>;
  /** Runs `attach` with this real path approved. An attachment that carries `key` keeps it approved. */
  approving<Result>(real: string, attach: (key: string) => Promise<Result>): Promise<Result>;
}

const MAX_MENTIONS = 10;
const MAX_ENTRIES = 200;
/** How many lines come with a place such as `:57`, on each side of it. */
const LINES_AROUND = 20;
/** The end of an error of Read, which is meant for a model. */
const ADVICE = /(?<=\.) (Inspect|Make|Look) .*/s;
const REFUSALS: Partial<Record<CallResult["stage"], string>> = {
  rules: "Reading it is denied.",
  hook: "A hook blocked it.",
  approval: "Reading it was not approved.",
};

export async function attachMentions(context: Context, text: string): Promise<void> {
  const { host, env, pastes, approving } = context;
  const place = { cwd: host.identity.cwd, env };
  const { found, missing, unsure } = findMentions(text, place);
  let pasted: string[] | undefined;
  const isPasted = (path: string) =>
    (pasted ??= [...pastes].flatMap((paste) => pathsAmongWords(paste, place))).includes(path);
  if (missing.length > 0) warn(host, missing, "There is no such file or folder.");
  // Pasted code is full of decorators, and none of them is the user's typo.
  const typed = unsure.filter((written) => ![...pastes].some((paste) => paste.includes(written)));
  if (typed.length > 0) {
    host.emit({ type: "notice", level: "info", text: `No file or folder is attached for ${namesOf(host, typed)}.` });
  }

  for (const mention of found.slice(0, MAX_MENTIONS)) {
    const { path, written } = mention;
    const attach = (key?: string) =>
      pathKind(path) === "folder" ? attachFolder(context, path) : attachFile(context, mention, key);
    const isApproved = namesItsTarget(path, place.cwd) && !isPasted(path);
    const problem = await (isApproved ? approving(realPath(path), attach) : attach());
    if (host.signal.aborted) return;
    if (problem) warn(host, [written], problem);
  }
  const surplus = found.slice(MAX_MENTIONS).map(({ written }) => written);
  if (surplus.length > 0) warn(host, surplus, `A prompt takes ${MAX_MENTIONS} files and folders at most.`);
}

/** Also line by line, so that a code fence hides none: the user may remove the fence. */
function pathsAmongWords(paste: string, place: Place): string[] {
  const mentions = [paste, ...paste.split("\n")].flatMap((text) => findMentions(text, place).found);
  return mentions.flatMap(({ written, path }) => (written === paste.trim() ? [] : [path]));
}

function namesOf(host: Host, mentions: readonly string[]): string {
  return listOf(mentions.map((written) => oneLine(host.redact(written), 200)));
}

function warn(host: Host, mentions: readonly string[], why: string): void {
  emitWarning(host, `${namesOf(host, mentions)} ${mentions.length === 1 ? "is" : "are"} not attached. ${why}`);
}

/** A link can lead anywhere, and whoever made it chose where. A path in the workspace needs approval only if it is one. */
function namesItsTarget(path: string, cwd: string): boolean {
  return !isInside(cwd, path) && realPath(path) === join(realPath(dirname(path)), basename(path));
}

/** Returns why it is not attached, if it is not. */
async function attachFile({ host, shortPath }: Context, { path, lines }: Mention, key?: string) {
  const { content, isError, stage } = await readLines(host, path, lines);
  if (isError) return REFUSALS[stage] ?? textOf(content).replaceAll(path, basename(path)).replace(ADVICE, "");
  push(host, shortPath(path), content, key);
  return undefined;
}

async function readLines(host: Host, file_path: string, lines: Mention["lines"]): Promise<CallResult> {
  if (!lines) return host.call("Read", { file_path });
  const read = (first: number, last: number) =>
    host.call("Read", { file_path, offset: first, limit: last - first + 1 });
  if (lines.isPlace) {
    const around = await read(Math.max(1, lines.first - LINES_AROUND), lines.last + LINES_AROUND);
    // The file can end before the line, and long lines can fill the page before it.
    if (around.isError || new RegExp(`^${lines.first}→`, "m").test(textOf(around.content))) return around;
  }
  return read(lines.first, lines.last);
}

/** Lists one level, without what the rules hide from a search. Returns why it is not attached, if it is not. */
async function attachFolder({ host, shortPath }: Context, folder: string): Promise<string | undefined> {
  const refusal = await host.permit("Read", { file_path: folder });
  if (refusal) return refusal.replace(" Do not try another way.", "");
  let names: string[];
  try {
    names = readdirSync(folder).sort();
  } catch (error) {
    return messageOf(error);
  }
  const isHidden = async (file_path: string) => {
    const { decision } = await host.judge("Read", { file_path });
    return decision === "deny" || decision === "ask";
  };
  const shown: string[] = [];
  for (const name of names.slice(0, MAX_ENTRIES)) {
    const path = join(folder, name);
    const isFolder = pathKind(path) === "folder";
    // A rule such as Read(private/**) covers all that is in a folder, and not the folder itself.
    if ((await isHidden(path)) || (isFolder && (await isHidden(join(path, "*"))))) continue;
    shown.push((/\p{Cc}/u.test(name) ? quotedName(name) : name) + (isFolder ? "/" : ""));
  }
  const hidden = Math.min(names.length, MAX_ENTRIES) - shown.length;
  if (hidden > 0 && hidden === names.length) return "The rules hide all that is in it.";
  const notes = [
    ...(names.length === 0 ? ["The folder is empty."] : []),
    ...(hidden > 0 ? [`${hidden} left out by permission rules.`] : []),
    ...(names.length > MAX_ENTRIES ? [`${names.length - MAX_ENTRIES} more are not listed.`] : []),
  ];
  const name = `${folder === host.identity.cwd ? "." : shortPath(folder)}/`;
  push(host, name, toContent([...shown, ...notes.map((note) => `[${note}]`)].join("\n")));
  host.emit({
    type: "notice",
    level: "info",
    text: [`Listed ${name}: ${count(shown.length, "name")}.`, ...notes].join(" "),
  });
  return undefined;
}

function push(host: Host, name: string, content: Content[], key?: string): void {
  const marked = [...toContent(attachedFile(name, textOf(content))), ...mediaOf(content)];
  host.inbox.push({ source: `file:${name}`, content: marked, passive: true, key });
}
