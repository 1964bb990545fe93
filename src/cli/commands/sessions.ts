// `gaffer sessions` and `ledger`: the commands that read this folder's stored sessions.
import { oneLine } from "../../core/util/text.ts";
import { readLogFile } from "../../platform/state/log-file.ts";
import { findSession } from "../../platform/state/sessions.ts";
import { listSessions } from "../../sdk/list-sessions.ts";
import { workspaceAt } from "../../sdk/resolve-options.ts";
import { ledgerOf, summaryOf } from "../../verification/index.ts";
import { EXIT } from "../exit-code.ts";
import { print, printJson, table } from "../output.ts";

export function sessionsCommand(flags: { all?: boolean; json?: boolean }): number {
  const cwd = workspaceAt(process.cwd());
  const sessions = listSessions({ cwd, includeChildren: flags.all });
  if (flags.json) {
    const rows = sessions.map(({ id, name, title, path, updatedAt, parentSessionId }) => {
      return { id, name, title, path, updated_at: updatedAt, parent_id: parentSessionId };
    });
    printJson({ sessions: rows });
  } else if (sessions.length === 0) {
    print(`There is no session in ${cwd} yet.`);
  } else {
    const rows = sessions.map(({ id, updatedAt, name = "-", title }) => {
      return [id, updatedAt.slice(0, 16).replace("T", " "), name, title];
    });
    table([["SESSION", "UPDATED (UTC)", "NAME", "FIRST PROMPT"], ...rows]);
  }
  return EXIT.ok;
}

export function ledgerCommand(session: string | undefined, flags: { json?: boolean }): number {
  const { id, path } = findSession(process.env, workspaceAt(process.cwd()), session);
  const claims = ledgerOf(readLogFile(path));
  if (flags.json) printJson({ session_id: id, claims });
  else if (claims.length === 0) print(`Nothing has been claimed in session ${id}.`);
  else {
    const rows = claims.flatMap(({ claim, verification: { verdict, tree, changed_files, checks } }, at) => {
      const [first = "none ran", ...rest] = checks.map(summaryOf);
      const files = oneLine(changed_files.join(", "), 40) || "nothing";
      const row = [at + 1, oneLine(claim, 48), verdict, tree.slice(0, 10) || "-", files, first];
      return [row, ...rest.map((check) => ["", "", "", "", "", check])];
    });
    print(`Session ${id}`, "dim");
    table([["#", "CLAIM", "VERDICT", "TREE", "CHANGED", "CHECKS"], ...rows]);
  }
  return EXIT.ok;
}
