// What comes from workers, teammates and subagents.

import { duration } from "../../core/util/format.ts";
import { count, listOf, oneLine } from "../../core/util/text.ts";
import type { ChildReport, Mail } from "../../sdk/index.ts";
import { challengerClaim } from "./challenger.ts";
import { bold, dim, green, red, yellow } from "./style.ts";
import { clean, fit, hang, indent, labelled } from "./text.ts";

const MAX_COMMANDS = 3;
const MAX_MAIL_CHARS = 300;

/** The start of a child's claim, and under it what was measured. The report in full is in the transcript. */
export function reportLines({ status, problem, evidence }: ChildReport, width: number): string[] {
  const { id, label, state, startedAt, endedAt = startedAt, result } = status;
  const { files, unmeasured, commands, denied, worktree } = evidence;
  const room = width - 4;
  const brief = (name: string, text: string, end = "") =>
    dim(name.padEnd(7)) + fit(clean(oneLine(text, 400)), room - 7 - end.length) + dim(end);
  const changes = files.map(({ path, added, removed, doubt }) => `${path} +${added} -${removed}${doubt ? "?" : ""}`);
  const doubt = files.find((file) => file.doubt)?.doubt;
  const earlier = commands.length - MAX_COMMANDS;
  const claim = result && label === "challenger" ? challengerClaim(result) : result;
  const rows = [
    ...(problem ? labelled("why", problem, room) : claim ? [brief("claim", claim)] : []),
    ...labelled("files", unmeasured ? `unknown. ${unmeasured}` : listOf(changes) || "none changed", room),
    ...(doubt ? labelled("", `? ${doubt}`, room, dim) : []),
    ...(worktree ? labelled("copy", worktree, room) : []),
    ...(earlier > 0 ? [brief("ran", count(earlier, "earlier command"))] : []),
    ...commands
      .slice(-MAX_COMMANDS)
      .map(({ command, exitCode, ending }) => brief("ran", command, `  ${ending ?? `exit code ${exitCode}`}`)),
    ...(denied.length > 0 ? [brief("denied", listOf(denied.map(({ call }) => call)))] : []),
  ];
  const style = state === "done" ? green : state === "killed" ? yellow : red;
  const heading = `${bold(clean(id))} ${clean(oneLine(label, 100))}  ${style(state)} ${dim(duration(endedAt - startedAt))}`;
  return ["", ...hang("◂ ", heading, width), ...indent(rows, `  ${dim("│")} `)];
}

export function mailLines({ from, to, text }: Mail, width: number): string[] {
  return ["", ...hang(dim("· "), clean(`${from} → ${to}: ${oneLine(text, MAX_MAIL_CHARS)}`), width, dim)];
}
