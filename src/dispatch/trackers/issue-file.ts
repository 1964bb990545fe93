// One Markdown file of a local board.
import { parseFrontMatter } from "../../config/definitions/front-matter.ts";
import { plainKey } from "../../config/definitions/front-matter-keys.ts";
import { readYaml } from "../../config/definitions/yaml.ts";
import { rankOf } from "./priority.ts";

export const MARKDOWN = /\.(md|markdown)$/i;
const CLOSED = /^(closed|done|completed?|cancell?ed)$/;
const OPEN = /^(open|opened|reopened|ready|new|todo|inprogress|null|~|)$/;
const BLOCKER_KEYS = ["blockedby", "dependson", "blockers", "depends", "dependencies"];
/** A list of blockers in YAML, with the lines below it. */
const BLOCKER_FIELD = /^ *["']?(block|depend)[\w -]*["']? *:.*(\n[ \t]*([-#].*)?$)*/gim;
const MAX_TITLE = 120;

/** Throws if the file cannot be understood, above all if its status or its blockers are unclear. */
export async function parseIssueFile(text: string) {
  const { data, body, problems, fatal } = await parseFrontMatter(text, readIssueYaml);
  if (fatal) throw new Error(fatal);
  const valuesOf = (...keys: string[]) =>
    Object.entries(data).flatMap(([key, value]) => (keys.includes(plainKey(key)) ? (value ?? []) : []));

  const title = valuesOf("title").join(" ").replace(/\s+/g, " ").trim() || titleOf(body);
  if (!title) throw new Error("It has neither a title nor any text.");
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
    /** A draft is not ready, but still blocks. */
    state: stateOf(valuesOf("status", "state"), valuesOf("draft")),
    /** Warnings about fields that were ignored. */
    problems,
  };
}

/** Ids stay text, so `007` is not 7. In a list of blockers `#12` is an id, and not a comment. */
function readIssueYaml(source: string) {
  const withoutHashes = (field: string) => field.replace(/([:,[-]\s*)#(?=\S)/g, "$1").replace(/ #(?=\d)/g, ", ");
  return readYaml(source.replace(BLOCKER_FIELD, withoutHashes), "failsafe");
}

/** A status that is not known may mean anything, such as "on hold", so it must not start the work. */
function stateOf(statuses: readonly unknown[], draft: readonly unknown[]) {
  const words = statuses.map((status) => plainKey(String(status)));
  if (words.some((word) => CLOSED.test(word))) return "closed";
  if (words.includes("draft") || draft.some((value) => !/^(false|no|off|0|)$/i.test(String(value)))) return "draft";
  const unknown = words.findIndex((word) => !OPEN.test(word));
  if (unknown < 0) return "open";
  throw new Error(`Its status ${JSON.stringify(statuses[unknown])} is not known. Write open, draft or done.`);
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
    .filter((id) => !/^(none|false|null|~|)$/i.test(id));
}
