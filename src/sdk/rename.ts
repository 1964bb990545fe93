// `/rename`.
import { UsageError } from "../core/errors.ts";
import type { Host } from "../core/extension.ts";
import { printable, unquoted } from "../core/util/text.ts";
import type { Environment } from "../platform/process/spawn.ts";
import { isNamed, readSessionName, storedSessions, writeSessionName } from "../platform/state/sessions.ts";

const MAX_NAME_CHARS = 80;

/** With nothing typed, it only reports. */
export function rename(host: Host, typed: string, env: Environment): string {
  const { sessionId, cwd, transcriptPath } = host.identity;
  if (!transcriptPath) throw new UsageError("This session is not stored, so it cannot be resumed by a name.");
  if (typed === "") {
    const name = readSessionName(transcriptPath);
    return name ? `This session is named ${name}.` : "This session has no name. Give it one with /rename <name>.";
  }
  const name = nameIn(host.redact(printable(typed)));
  writeSessionName(transcriptPath, name);
  const isShared = [...storedSessions(env, cwd)].some((other) => other.id !== sessionId && isNamed(other, name));
  const remark = isShared
    ? "So is another one here, so resuming by that name will ask for an id."
    : "/resume and --resume find it by that name.";
  return `This session is now named ${name}. ${remark}`;
}

function nameIn(text: string): string {
  const name = unquoted(text).normalize().replace(/\s+/g, " ").trim();
  if (name === "") throw new UsageError("The name is empty.");
  if (name.startsWith("-")) throw new UsageError("A name cannot start with a dash: --resume would take it for a flag.");
  if (name.length > MAX_NAME_CHARS) throw new UsageError(`A name can have ${MAX_NAME_CHARS} characters at most.`);
  return name;
}
