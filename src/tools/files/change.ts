// Write and Edit. Each is planned for the approver, and again when it runs, as the file may have changed.
import { accessSync, constants, readFileSync } from "node:fs";
import { FILE_HEADERS_ONLY, formatPatch, type StructuredPatchHunk } from "diff";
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
import type { Written } from "./hook-changes.ts";
import { type Repair, repairLookAlikes } from "./look-alikes.ts";
import { isNotebook, NOTEBOOK_ADVICE, notebookProblem } from "./notebook.ts";
import { hunksOf } from "./patch.ts";
import { applySplices, type Replacement, replace, replaceWhole, type Splice } from "./replace.ts";
import type { Known, Seen } from "./seen.ts";
import { explainUnseen, type Gap, unseenParts } from "./unseen.ts";

type FileInput = { file_path: string; encoding?: string };
type WriteInput = FileInput & { content: string };
type EditInput = FileInput & Replacement;

/** A result's data is copied several times on its way to hooks and events, so it leaves out a larger file's old text. */
const MAX_ORIGINAL_BYTES = 4 * 2 ** 20;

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
  /** Computed on first use. */
  hunks(): StructuredPatchHunk[];
  /** Throws if the encoding cannot hold the new text. */
  encode(): Buffer;
  /** Set if old_string only looks like the file's text. */
  repair?: Repair;
}

type EditPlan = Plan & { places: number };

/** Each session's latest preview of an Edit. If the file is still the same, the call need not work it out again. */
const previewed = new WeakMap<Seen, { input: EditInput; plan: EditPlan }>();

export interface Outcome {
  output: ToolOutput;
  written: Written;
}

/** The change that a Write or an Edit would make, as a diff. */
export async function preview(
  dependencies: ToolDependencies,
  seen: Seen,
  input: WriteInput | EditInput,
): Promise<{ diff: string; repair?: Repair }> {
  const plan = await ("content" in input
    ? planWrite(dependencies, seen, input)
    : previewEdit(dependencies, seen, input));
  return { diff: diffOf(dependencies, plan), repair: plan.repair };
}

export function diffOf(dependencies: ToolDependencies, plan: Plan): string {
  // No one is asked to approve a text that the encoding cannot hold.
  if (plan.file.codec !== UTF8) plan.encode();
  const name = shown(dependencies.cwd, plan.file.target);
  const headers = { oldFileName: name, newFileName: name, oldHeader: undefined, newHeader: undefined };
  return formatPatch({ ...headers, hunks: plan.hunks() }, FILE_HEADERS_ONLY);
}

async function previewEdit(dependencies: ToolDependencies, seen: Seen, input: EditInput): Promise<EditPlan> {
  const plan = await planEdit(dependencies, seen, input);
  previewed.set(seen, { input, plan });
  return plan;
}

export async function write(dependencies: ToolDependencies, seen: Seen, input: WriteInput): Promise<Outcome> {
  const plan = await planWrite(dependencies, seen, input);
  const { file } = plan;
  const written = apply(dependencies, seen, plan, "all");
  const content = `${file.exists ? "Replaced" : "Created"} ${shown(dependencies.cwd, file.path)}.${remarksOn(plan)}`;
  const data = {
    type: file.exists ? "update" : "create",
    filePath: file.path,
    content: input.content,
    structuredPatch: file.exists ? plan.hunks() : [],
    originalFile: file.exists ? originalOf(file) : null,
    userModified: false,
  };
  return { output: { content, data }, written };
}

/** `repaired` is set if the input has been put in the file's characters already. */
export async function edit(
  dependencies: ToolDependencies,
  seen: Seen,
  input: EditInput,
  repaired?: Repair,
): Promise<Outcome> {
  const plan = await planEdit(dependencies, seen, input);
  const { file, places, repair = repaired } = plan;
  const written = apply(dependencies, seen, plan, howMuchIsKnown(dependencies, seen, file));
  const remarks = remarksOn({ ...plan, repair });
  const content = `Edited ${shown(dependencies.cwd, file.path)} in ${count(places, "place")}.${remarks}`;
  const data = {
    filePath: file.path,
    oldString: input.old_string,
    newString: input.new_string,
    originalFile: originalOf(file),
    structuredPatch: plan.hunks(),
    userModified: false,
    replaceAll: input.replace_all,
  };
  return { output: { content, data }, written };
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

async function planEdit(dependencies: ToolDependencies, seen: Seen, input: EditInput): Promise<EditPlan> {
  const { file_path, encoding, old_string, new_string, replace_all } = input;
  const earlier = previewed.get(seen);
  previewed.delete(seen);
  const file = await open(seen, input, earlier?.plan.file);
  if (earlier?.input === input && earlier.plan.file === file) return earlier.plan;
  if (old_string === "") {
    if (file.text) throw new Error(`old_string is empty, but ${file_path} is not. Name the text to replace.`);
    return { ...(await planWrite(dependencies, seen, { file_path, encoding, content: new_string })), places: 1 };
  }
  if (!file.exists) throw new Error(`${file_path} does not exist. Create it with Write.`);
  const { redact } = dependencies.processes.redactor;
  const find = (request: Replacement) => {
    const old_string = restored(dependencies, file, request.old_string);
    const new_string = restored(dependencies, file, request.new_string);
    return replace(file.text, { old_string, new_string, replace_all }, redact);
  };
  let found: ReturnType<typeof replace>;
  let repair: Repair | undefined;
  try {
    found = find(input);
  } catch (error) {
    // Hooks get the repaired input, so it is taken from the text without its secrets.
    repair = repairLookAlikes(redact(file.text), input);
    if (!repair) throw holdsNotebook(file) ? new Error(`${messageOf(error)}\n${NOTEBOOK_ADVICE}`) : error;
    found = find(repair.request);
  }
  const plan = planOf(file, found.splices);
  // A notebook that is broken already, as by a merge, can take several edits to repair.
  if (holdsNotebook(file) && !notebookProblem(file.text)) checkNotebook(plan);
  return { ...plan, places: found.places, repair };
}

/** Loads a file that is about to be changed, or says why it must not be. Returns `earlier` if that is the same. */
export async function open(
  seen: Seen,
  { file_path: path, encoding }: FileInput,
  earlier?: OpenFile,
): Promise<OpenFile> {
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
  const isSameFile = stat && earlier?.exists && earlier.path === path && earlier.target === target;
  if (isSameFile && earlier.codec === codec && earlier.bytes.equals(bytes)) return earlier;
  const file = decode(bytes, codec);
  if (!file.isValid) throw new Error(`${path} was not changed. ${adviceOnInvalid(file)}`);
  return { ...file, path, target, exists: stat !== undefined };
}

/** Replaces the placeholders in the model's text by the secrets that they stand for in this file. */
function restored({ processes }: ToolDependencies, file: OpenFile, text: string): string {
  return processes.redactor.restore(text.toWellFormed(), file.text);
}

export function planOf(file: OpenFile, splices: Iterable<Splice>): Plan {
  const after = applySplices(file.text, splices);
  let hunks: StructuredPatchHunk[] | undefined;
  return {
    file,
    after,
    hunks: () => (hunks ??= hunksOf(file.text, after, splices)),
    encode: () => splicedBytes(file, splices, after),
  };
}

export const holdsNotebook = ({ path, target }: OpenFile) => isNotebook(path) || isNotebook(target);

export function checkNotebook({ file, after }: Plan): void {
  const problem = holdsNotebook(file) && notebookProblem(after);
  if (problem) throw new Error(`${file.path} was not changed, as it would not open: ${problem}. ${NOTEBOOK_ADVICE}`);
}

function remarksOn({ file, after, repair }: Plan): string {
  const problem = holdsNotebook(file) && notebookProblem(after);
  const remarks = [
    file.codec !== UTF8 && ` It is in ${file.codec.name}.`,
    repair && ` Note that ${repair.difference}. The text that you kept still has the file's characters.`,
    problem && ` The notebook still does not open: ${problem}.`,
  ];
  return remarks.filter(Boolean).join("");
}

export function unseenIn({ processes }: ToolDependencies, seen: Seen, file: OpenFile): Gap[] {
  const text = processes.redactor.redact(file.text);
  return unseenParts(text, seen.linesOf(file.target, digestOf(text)));
}

/** How much of the file the model has seen. An edit leaves that as it is. */
export function howMuchIsKnown(dependencies: ToolDependencies, seen: Seen, file: OpenFile): Known {
  if (file.text !== "" && seen.digestOf(file.target) === undefined) return "nothing";
  return unseenIn(dependencies, seen, file).length === 0 ? "all" : "part";
}

export function apply(
  dependencies: ToolDependencies,
  seen: Seen,
  { file, after, encode }: Plan,
  known: Known,
): Written {
  const { target } = file;
  const bytes = encode();
  saveFile(target, file.exists ? file.bytes : undefined, bytes);
  const digest = digestOf(bytes);
  rememberEncoding(seen, target, file, digest);
  // A BOM that the model wrote itself is no part of the text when the file is next opened.
  const text = file.bomLength > 0 ? after : after.replace(/^\uFEFF/, "");
  if (known !== "nothing") {
    const textDigest = digestOf(dependencies.processes.redactor.redact(text));
    seen.recordChange({ path: target, digest, textDigest }, known === "all");
  }
  return { target, text, digest, known };
}

export const originalOf = ({ bytes, text }: OpenFile) => (bytes.length > MAX_ORIGINAL_BYTES ? null : text);
