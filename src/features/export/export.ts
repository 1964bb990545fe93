// `/export`: saves the conversation in a new file.
import { writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { codeOf, UsageError, userErrorMessage } from "../../core/errors.ts";
import type { Host } from "../../core/extension.ts";
import { unquoted } from "../../core/util/text.ts";
import { isFolder, pathKind } from "../../platform/files/files.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { readSessionName } from "../../platform/state/sessions.ts";
import { expandHome } from "../../platform/state/state.ts";
import { conversationMarkdown } from "./markdown.ts";

export function exportConversation(host: Host, typed: string, env: Environment): string {
  const { sessionId, cwd, transcriptPath } = host.identity;
  const title = (transcriptPath && readSessionName(transcriptPath)) ?? `Session ${sessionId}`;
  const markdown = conversationMarkdown(title, host.log.entries, host.redact);
  if (!markdown) throw new UsageError("Nothing has been said yet, so there is nothing to export.");
  const name = unquoted(typed);
  const given = resolve(cwd, expandHome(name, env));
  const path = isFolder(given) || name.endsWith("/") ? freePath(given, sessionId) : given;
  try {
    // With `wx`, a file or a link that is already there is an error.
    writeFileSync(path, markdown, { flag: "wx", mode: 0o600 });
  } catch (error) {
    if (codeOf(error) === "EEXIST") throw new UsageError(`${path} exists, and is left as it is. Give another name.`);
    const cause = codeOf(error) === "ENOENT" ? `There is no folder ${dirname(path)}.` : userErrorMessage(error);
    throw new UsageError(`Cannot write ${path}. ${cause}`);
  }
  return `Saved the conversation as ${path}`;
}

function freePath(folder: string, sessionId: string): string {
  const stem = join(folder, `gaffer-${sessionId.slice(0, 8)}`);
  let path = `${stem}.md`;
  for (let number = 2; pathKind(path); number++) path = `${stem}-${number}.md`;
  return path;
}
