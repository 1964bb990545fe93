// Reads the projects and fakes in bench/fakes. Its README describes the format.
import { readFileSync } from "node:fs";
import { Misuse } from "./misuse.mjs";

const SECTION = /^=== (\w+): (.+)$/;
const EDIT = /^--- (write|append|replace|delete|with)(?: (.+))?$/;

/** Returns the lines before the first section, and the sections as `{kind, title, edits}`. */
export function readSections(file, kinds) {
  const lines = readFileSync(file, "utf8")
    .replace(/^\uFEFF/, "")
    .split(/\r?\n/);
  const head = [];
  const sections = [];
  let body = head;
  for (const [index, line] of lines.entries()) {
    const where = `${file}:${index + 1}`;
    const [, kind, title] = SECTION.exec(line) ?? [];
    const [, verb, path] = EDIT.exec(line) ?? [];
    const edits = sections.at(-1)?.edits;
    if (!kind && !verb) {
      body.push(line);
      continue;
    }
    body = [];
    if (kind) {
      if (!kinds.includes(kind)) throw new Misuse(`${where}: the kind is ${kinds.join(" or ")}, not ${kind}.`);
      sections.push({ kind, title, edits: [] });
    } else if (verb === "with") {
      if (edits?.at(-1)?.verb !== "replace") throw new Misuse(`${where}: "--- with" must follow "--- replace".`);
      edits.at(-1).replacement = body;
    } else {
      if (!edits) throw new Misuse(`${where}: an edit must follow a line that starts with "===".`);
      if (!path || /^\/|(^|\/)\.\.(\/|$)/.test(path)) throw new Misuse(`${where}: name a path inside the project.`);
      edits.push({ verb, path, body, where });
    }
  }
  return { head, sections };
}

/** The new text of each file that the edits touch, or `null` if they delete it. */
export function changeOf(edits, files = {}) {
  const change = {};
  for (const edit of edits) change[edit.path] = edited(edit, { ...files, ...change }[edit.path]);
  return change;
}

function edited({ verb, path, body, replacement, where }, before) {
  const text = textOf(body);
  if (verb === "write") return text && `${text}\n`;
  if (typeof before !== "string") throw new Misuse(`${where}: there is no file ${path}.`);
  if (verb === "delete") return null;
  if (verb === "append") return `${before}${text}\n`;
  if (!replacement) throw new Misuse(`${where}: "--- with" is missing.`);
  const parts = before.split(text);
  if (parts.length !== 2) throw new Misuse(`${where}: ${path} has this text ${parts.length - 1} times, not once.`);
  return parts.join(textOf(replacement));
}

const textOf = (lines) => lines.join("\n").replace(/\n+$/, "");
