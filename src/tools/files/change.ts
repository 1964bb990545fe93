// Write and Edit. Each is planned twice: for the approver, and again when it runs, as the file may have changed.
import { accessSync, constants, readFileSync } from "node:fs";
import { FILE_HEADERS_ONLY, formatPatch, type StructuredPatch, structuredPatch } from "diff";
import { messageOf } from "../../core/errors.ts";
import type { ToolOutput } from "../../core/tools/tool.ts";
import { count } from "../../core/util/text.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { shown } from "../paths.ts";
import { digestOf, MAX_FILE_BYTES, saveFile, statFile, targetOf } from "./disk.ts";
import {
  adviceOnInvalid,
  codecFor,
  decode,
  isBinary,
  rememberEncoding,
  splicedBytes,
  type TextFile,
  UTF8,
} from "./encoding.ts";
import { isNotebook, NOTEBOOK_ADVICE, notebookProblem } from "./notebook.ts";
import { applySplices, MAX_DIFF_LINES, type Replacement, replace, replaceWhole, type Splice } from "./replace.ts";
import type { Seen } from "./seen.ts";
import { explainUnseen, type Gap, unseenParts } from "./unseen.ts";

type FileInput = { file_path: string; encoding?: string };
type WriteInput = FileInput & { content: string };
type EditInput = FileInput & Replacement;

/** A file that is about to be changed. One that does not exist yet is empty. */
interface OpenFile extends TextFile {
  /** As the model named it. */
  path: string;
  target: string;
  exists: boolean;
}

interface Plan {
  file: OpenFile;
  after: string;
  bytes: Buffer;
}

/** The change that a Write or an Edit would make, as a diff. */
export async function preview(
  dependencies: ToolDependencies,
  seen: Seen,
  input: WriteInput | EditInput,
): Promise<string> {
  const plan = "content" in input ? planWrite(dependencies, seen, input) : planEdit(dependencies, seen, input);
  return formatPatch(patchOf(dependencies, await plan), FILE_HEADERS_ONLY);
}

export async function write(dependencies: ToolDependencies, seen: Seen, input: WriteInput): Promise<ToolOutput> {
  const plan = await planWrite(dependencies, seen, input);
  const { file } = plan;
  apply(dependencies, seen, plan, "all");
  return {
    content: `${file.exists ? "Replaced" : "Created"} ${shown(dependencies.cwd, file.path)}.${remarksOn(plan)}`,
    data: {
      type: file.exists ? "update" : "create",
      filePath: file.path,
      content: input.content,
      structuredPatch: file.exists ? patchOf(dependencies, plan).hunks : [],
      originalFile: file.exists ? file.text : null,
      userModified: false,
    },
  };
}

export async function edit(dependencies: ToolDependencies, seen: Seen, input: EditInput): Promise<ToolOutput> {
  const plan = await planEdit(dependencies, seen, input);
  const { file } = plan;
  apply(dependencies, seen, plan, howMuchIsKnown(dependencies, seen, file));
  return {
    content: `Edited ${shown(dependencies.cwd, file.path)} in ${count(plan.places, "place")}.${remarksOn(plan)}`,
    data: {
      filePath: file.path,
      oldString: input.old_string,
      newString: input.new_string,
      originalFile: file.text,
      structuredPatch: patchOf(dependencies, plan).hunks,
      userModified: false,
      replaceAll: input.replace_all,
    },
  };
}

async function planWrite(dependencies: ToolDependencies, seen: Seen, input: WriteInput): Promise<Plan> {
  const file = await open(seen, input);
  if (file.text !== "" && seen.digestOf(file.target) === undefined) {
    throw new Error(`${file.path} exists, and writing would discard what is in it. Read it first.`);
  }
  const gaps = unseenIn(dependencies, seen, file);
  if (gaps.length > 0) throw new Error(explainUnseen(file.path, gaps));
  const content = restored(dependencies, file, input.content);
  const plan = planOf(file, replaceWhole(file.text, file.bomLength > 0 ? content.replace(/^\uFEFF/, "") : content));
  checkNotebook(plan);
  return plan;
}

async function planEdit(
  dependencies: ToolDependencies,
  seen: Seen,
  input: EditInput,
): Promise<Plan & { places: number }> {
  const { file_path, encoding, old_string, new_string, replace_all } = input;
  const file = await open(seen, input);
  if (old_string === "") {
    if (file.text) throw new Error(`old_string is empty, but ${file_path} is not. Name the text to replace.`);
    return { ...(await planWrite(dependencies, seen, { file_path, encoding, content: new_string })), places: 1 };
  }
  if (!file.exists) throw new Error(`${file_path} does not exist. Create it with Write.`);
  const request = {
    old_string: restored(dependencies, file, old_string),
    new_string: restored(dependencies, file, new_string),
    replace_all,
  };
  let splices: Splice[];
  try {
    splices = replace(file.text, request, dependencies.processes.redactor.redact);
  } catch (error) {
    throw holdsNotebook(file) ? new Error(`${messageOf(error)}\n${NOTEBOOK_ADVICE}`) : error;
  }
  const plan = planOf(file, splices);
  // A notebook that is broken already, as by a merge, can take several edits to repair.
  if (holdsNotebook(file) && !notebookProblem(file.text)) checkNotebook(plan);
  return { ...plan, places: splices.length };
}

/** Loads a file that is about to be changed, or says why it must not be. */
async function open(seen: Seen, { file_path: path, encoding }: FileInput): Promise<OpenFile> {
  const stat = statFile(path);
  const target = targetOf(path);
  if (stat && stat.size > MAX_FILE_BYTES) {
    throw new Error(`${path} has ${stat.size} bytes, and the limit is ${MAX_FILE_BYTES}. Change it with Bash.`);
  }
  // Renaming over a file would get round its own permissions.
  if (stat) accessSync(target, constants.W_OK);
  const bytes = stat ? readFileSync(target) : Buffer.alloc(0);
  const codec = await codecFor(seen, target, encoding, bytes);
  if (isBinary(bytes, codec)) throw new Error(`${path} is a binary file. Change it with Bash.`);
  const digest = seen.digestOf(target);
  if (stat && digest !== undefined && digest !== digestOf(bytes)) {
    throw new Error(`${path} has changed since you read it. Read it again, then redo your change.`);
  }
  const file = decode(bytes, codec);
  if (!file.isValid) throw new Error(`${path} was not changed. ${adviceOnInvalid(file)}`);
  return { ...file, path, target, exists: stat !== undefined };
}

/** Replaces the placeholders in the model's text by the secrets that they stand for in this file. */
function restored({ processes }: ToolDependencies, file: OpenFile, text: string): string {
  return processes.redactor.restore(text.toWellFormed(), file.text);
}

function planOf(file: OpenFile, splices: readonly Splice[]): Plan {
  const after = applySplices(file.text, splices);
  return { file, after, bytes: splicedBytes(file, splices, after) };
}

const holdsNotebook = ({ path, target }: OpenFile) => isNotebook(path) || isNotebook(target);

function checkNotebook({ file, after }: Plan): void {
  const problem = holdsNotebook(file) && notebookProblem(after);
  if (problem) throw new Error(`${file.path} was not changed, as it would not open: ${problem}. ${NOTEBOOK_ADVICE}`);
}

function remarksOn({ file, after }: Plan): string {
  const problem = holdsNotebook(file) && notebookProblem(after);
  const encoding = file.codec === UTF8 ? "" : ` It is in ${file.codec.name}.`;
  return problem ? `${encoding} The notebook still does not open: ${problem}.` : encoding;
}

function unseenIn({ processes }: ToolDependencies, seen: Seen, file: OpenFile): Gap[] {
  const text = processes.redactor.redact(file.text);
  return unseenParts(text, seen.linesOf(file.target, digestOf(text)));
}

type Known = "all" | "part" | "nothing";

/** How much of the file the model has seen. An edit leaves that as it is. */
function howMuchIsKnown(dependencies: ToolDependencies, seen: Seen, file: OpenFile): Known {
  if (file.text !== "" && seen.digestOf(file.target) === undefined) return "nothing";
  return unseenIn(dependencies, seen, file).length === 0 ? "all" : "part";
}

function apply(dependencies: ToolDependencies, seen: Seen, { file, after, bytes }: Plan, known: Known): void {
  const { target } = file;
  saveFile(target, file.exists ? file.bytes : undefined, bytes);
  const digest = digestOf(bytes);
  rememberEncoding(seen, target, file, digest);
  if (known === "nothing") return;
  // A BOM that the model wrote itself is no part of the text when the file is next opened.
  const text = file.bomLength > 0 ? after : after.replace(/^\uFEFF/, "");
  const textDigest = digestOf(dependencies.processes.redactor.redact(text));
  seen.recordChange({ path: target, digest, textDigest }, known === "all");
}

function patchOf({ cwd }: ToolDependencies, { file, after }: Plan): StructuredPatch {
  const name = shown(cwd, file.target);
  const options = { context: 3, maxEditLength: MAX_DIFF_LINES };
  const smallest = structuredPatch(name, name, file.text, after, undefined, undefined, options);
  if (smallest) return smallest;
  const removed = wholeSide("-", file.text);
  const added = wholeSide("+", after);
  const lines = [...removed.lines, ...added.lines];
  const hunk = { oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length, lines };
  return { oldFileName: name, newFileName: name, oldHeader: undefined, newHeader: undefined, hunks: [hunk] };
}

function wholeSide(sign: string, text: string): { lines: string[]; length: number } {
  const lines = text.split("\n").map((line) => sign + line);
  if (lines.at(-1) === sign) return { lines: lines.slice(0, -1), length: lines.length - 1 };
  return { lines: [...lines, "\\ No newline at end of file"], length: lines.length };
}
