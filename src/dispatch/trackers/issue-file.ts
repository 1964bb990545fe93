// One Markdown file of a local board.
import { parseFrontMatter, plainKey } from "../../config/front-matter.ts";
import { rankOf } from "./priority.ts";

export interface IssueFile {
  title: string;
  body: string;
  priority?: number;
  blockedBy: string[];
  /** A draft is not ready, but still blocks. */
  state: "open" | "draft" | "closed";
  /** What was passed over. */
  problems: string[];
}

export const MARKDOWN = /\.(md|markdown)$/i;
const CLOSED = /^(closed|done|completed?|cancell?ed)$/i;
const BLOCKER_KEYS = ["blockedby", "dependson"];
const MAX_TITLE = 120;

/** Throws if the issue cannot be taken as it is meant: above all, if its blockers are in doubt. */
export async function parseIssueFile(text: string): Promise<IssueFile> {
  const { data, body, found, problems } = await parseFrontMatter(withJoinedKeys(text));
  const fatal = problems.find((problem) => !found || /"(blocked.?by|depends.?on)"/i.test(problem));
  if (fatal) throw new Error(fatal);
  const valuesOf = (...keys: string[]) =>
    Object.entries(data).flatMap(([key, value]) => (keys.includes(plainKey(key)) ? (value ?? []) : []));

  const title = valuesOf("title").join(" ").replace(/\s+/g, " ").trim() || titleOf(body);
  if (!title) throw new Error("It has neither a title nor any text.");
  const status = String(valuesOf("status", "state")[0]);
  const urgency = valuesOf("priority").join(", ");
  const priority = rankOf(urgency);
  if (urgency && priority === undefined) {
    problems.push(`The priority "${urgency}" is not a number, nor critical, high, medium or low, so it goes last.`);
  }
  return {
    title,
    body: body.replace(/^\s*\n/, "").trimEnd(),
    priority,
    blockedBy: [...new Set(valuesOf(...BLOCKER_KEYS).flatMap(idsIn))],
    state: CLOSED.test(status) ? "closed" : /^draft$/i.test(status) ? "draft" : "open",
    problems,
  };
}

/** People write `blocked by:`, which is no key to the front matter's reader. */
function withJoinedKeys(text: string): string {
  const joined = (block: string) => block.replace(/^( *)(blocked|depends) (by|on)(?= *:)/gim, "$1$2_$3");
  return text.replace(/^\s*---.*?\n---/s, joined);
}

function titleOf(body: string): string {
  const line = /\S.*/.exec(body)?.[0] ?? "";
  const letters = [...line.replace(/^#+\s/, "").trim()];
  return letters.length > MAX_TITLE ? `${letters.slice(0, MAX_TITLE - 1).join("")}…` : letters.join("");
}

function idsIn(value: unknown): string[] {
  // `[[a]]`, a link in many note-taking programs, is a nested list to YAML.
  if (Array.isArray(value)) return value.flatMap(idsIn);
  if (typeof value === "object") throw new Error("Its blocked_by is not a list of ids. Write it as [a, b].");
  return String(value)
    .split(",")
    .map((id) => id.trim().replace(/^(#|\.\/|\[\[)|\]\]$/g, ""))
    .map((id) => id.replace(MARKDOWN, "").normalize("NFC"))
    .filter((id) => !/^(none|false|)$/i.test(id));
}
