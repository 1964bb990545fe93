import { listSessions } from "../../sdk/list-sessions.ts";
import { workspaceAt } from "../../sdk/resolve-options.ts";
import { EXIT } from "../exit-code.ts";
import { print, printJson, table } from "../output.ts";

export function sessionsCommand(flags: { all?: boolean; json?: boolean }): number {
  const cwd = workspaceAt(process.cwd());
  const sessions = listSessions({ cwd, includeChildren: flags.all });
  if (flags.json) {
    const rows = sessions.map(({ id, title, path, updatedAt, parentSessionId }) => {
      return { id, title, path, updated_at: updatedAt, parent_id: parentSessionId };
    });
    printJson({ sessions: rows });
  } else if (sessions.length === 0) {
    print(`There is no session in ${cwd} yet.`);
  } else {
    const rows = sessions.map(({ id, updatedAt, title }) => [id, updatedAt.slice(0, 16).replace("T", " "), title]);
    table([["SESSION", "UPDATED (UTC)", "FIRST PROMPT"], ...rows]);
  }
  return EXIT.ok;
}
