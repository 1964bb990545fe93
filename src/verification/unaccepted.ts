// A `tests_changed` or `suspect` that no one has accepted follows its files into later sessions.
//
// The workspace keeps a note of the change. While a file that was objected to has exactly that content, the change
// counts as part of any later work, and is measured again with it. So another branch is not affected, and neither is a
// file that has been put right. Work whose checks run in the background has such a note until they end.
import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import * as z from "zod";
import { orUndefined } from "../core/errors.ts";
import { hashOf } from "../core/util/hash.ts";
import { listOf } from "../core/util/text.ts";
import type { Verification } from "../core/verification.ts";
import { statAt } from "../platform/checkpoints/file-state.ts";
import { entriesOf, readText, writeAtomically } from "../platform/files/files.ts";
import { without } from "../platform/files/globs.ts";
import { isDependency } from "../platform/files/tool-folders.ts";
import type { Change, Trees } from "../platform/git/trees/index.ts";
import type { State } from "../platform/state/state.ts";
import type { VerifyRequest } from "./request.ts";
import { isCode, roleFinder } from "./test-changes/roles.ts";
import { VERDICTS } from "./verdicts.ts";
import { decide } from "./verify.ts";

interface Place {
  state: State;
  trees: Trees;
}

const FOLDER = "unaccepted";
const UNJUDGED = "unjudged-";
const MAX_AGE_MS = 14 * 24 * 60 * 60 * 1000;

const noteSchema = z.object({
  version: z.literal(1),
  /** Of the first verdict on the change, in milliseconds since 1970. */
  time: z.number(),
  base: z.string(),
  tree: z.string(),
  changed: z.array(z.string()),
  objectedTo: z.array(z.string()),
  /** Digests of the files that were objected to and that git ignores, by path. */
  ignored: z.record(z.string(), z.string()),
});
type Note = z.infer<typeof noteSchema> & { path: string };

/** `decide`, with unaccepted changes counted in. `start` stands for the base of a request that has none. */
export async function decideWithUnaccepted(request: VerifyRequest & Place, start: string): Promise<Verification> {
  const { trees } = request;
  const notes = notesIn(request);
  const ownBase = (request.base && (await trees.resolve(request.base))) || start;
  const carried: Note[] = [];
  let base = ownBase;
  for (const note of notes) {
    const changes = await changesLeftIn(trees, base, note);
    if (changes.length === 0) continue;
    carried.push(note);
    base = await trees.edit(
      base,
      changes.map(({ path, before }) => before ?? { path }),
    );
  }

  const together = await decide(base === ownBase ? request : { ...request, base });
  const measured = carried.length > 0 && carried.every(isUnjudged) ? await ownShare(request, together) : together;
  const withIgnored = notes.filter((note) => ignoredLeft(trees, note).length > 0);
  const ignored = withIgnored.flatMap((note) => ignoredLeft(trees, note));
  const verification = withEarlierEdits(measured, ignored, request.allowTestChanges);
  if (!VERDICTS[verification.verdict].acceptable) return verification;

  const earlier = [...carried, ...withIgnored];
  await keepNote(request, verification, base, Math.min(Date.now(), ...earlier.map(({ time }) => time)));
  if (earlier.length === 0) return verification;
  const origin = "This includes earlier work that no one has accepted.";
  return { ...verification, reason: `${verification.reason} ${origin}` };
}

/**
 * Unjudged work is counted in only to find an objection. If there is none, later work gets the verdict that it would get
 * alone, so that a test of the earlier work cannot earn it `verified`.
 */
async function ownShare(request: VerifyRequest & Place, together: Verification): Promise<Verification> {
  const { trees, base } = request;
  const { verdict, tree, ignore = [], changed_tests = [], suspicions = [] } = together;
  const isClean = VERDICTS[verdict].proven && changed_tests.length + suspicions.length === 0;
  if (!isClean || base === undefined || (await without(trees, base, ignore)) === tree) return together;
  return decide({ ...request, reuse: "passes" });
}

const isUnjudged = ({ path }: Note) => basename(path).startsWith(UNJUDGED);

/**
 * For work whose checks may never end. Any of its files might have been objected to, so all of them are followed.
 * Returns the function to call once the work has its verdict.
 */
export async function keepUnjudged({ state }: Place, base: string, tree: string, changed: string[]) {
  const note = { version: 1, time: Date.now(), base, tree, changed, objectedTo: changed, ignored: {} };
  const path = join(state.dir("workspace", FOLDER), `${UNJUDGED}${hashOf(JSON.stringify([base, tree]))}.json`);
  writeAtomically(path, JSON.stringify(note));
  return () => rmSync(path, { force: true });
}

/** Whether a tree, or an ignored file, holds a change that no one has accepted. */
export async function holdsUnaccepted(place: Place, tree: string): Promise<boolean> {
  return (await notesOn(place, tree)).length > 0;
}

/** Call it once a tree is proven. Whatever it still holds of such a change has then been accepted, or found harmless. */
export async function forgetUnaccepted(place: Place, tree: string): Promise<void> {
  for (const { path } of await notesOn(place, tree)) rmSync(path, { force: true });
}

async function notesOn(place: Place, tree: string): Promise<Note[]> {
  const { trees } = place;
  const found: Note[] = [];
  for (const note of notesIn(place)) {
    if (ignoredLeft(trees, note).length + (await changesLeftIn(trees, tree, note)).length > 0) found.push(note);
  }
  return found;
}

/** The newest first. Those that are too old or damaged are removed. */
function notesIn({ state }: Place): Note[] {
  const folder = state.path("workspace", FOLDER);
  const names = entriesOf(folder).filter(({ name }) => name.endsWith(".json"));
  const notes = names.flatMap(({ name }) => {
    const path = join(folder, name);
    const note = orUndefined(() => noteSchema.parse(JSON.parse(readText(path) ?? "")));
    if (note && Date.now() - note.time < MAX_AGE_MS) return { ...note, path };
    rmSync(path, { force: true });
    return [];
  });
  return notes.sort((a, b) => b.time - a.time);
}

/** What a tree still holds of the note's change. Nothing, unless a file that was objected to is among it. */
async function changesLeftIn(trees: Trees, tree: string, note: Note): Promise<Change[]> {
  if (!(await trees.resolve(note.base)) || !(await trees.resolve(note.tree))) return [];
  const altered = new Set((await trees.changes(note.tree, tree)).map(({ path }) => path));
  const changed = new Set(note.changed);
  const left = (await trees.changes(note.base, note.tree)).filter(
    ({ path }) => changed.has(path) && !altered.has(path),
  );
  return left.some(({ path }) => note.objectedTo.includes(path)) ? left : [];
}

function ignoredLeft(trees: Trees, { ignored }: Note): string[] {
  return Object.keys(ignored).filter((path) => digestOf(trees, path) === ignored[path]);
}

function digestOf({ root }: Trees, path: string): string | undefined {
  const text = orUndefined(() => readText(join(root, path)));
  if (text === undefined) return undefined;
  // Once a build has written its output again, that is no longer an edit, even if the bytes are the same.
  const isOutput = isCode(path) && !isDependency(path) && !roleFinder([], [])(path);
  return hashOf(isOutput ? `${statAt(join(root, path))?.modifiedAt} ${text}` : text);
}

/** No original of an ignored file is kept, so the objection to its edit cannot be measured again, and stands. */
function withEarlierEdits(verification: Verification, paths: string[], accepted = false): Verification {
  const { verdict, reason, changed_tests = [] } = verification;
  const { proven, acceptable } = VERDICTS[verdict];
  const unnamed = [...new Set(paths)].filter((path) => !changed_tests.includes(path));
  if (unnamed.length === 0 || !(proven || acceptable)) return verification;
  const named = { ...verification, changed_tests: [...changed_tests, ...unnamed] };
  if (accepted) return named;
  const why = `A person should look at the change to ${listOf(unnamed)}, which git ignores.`;
  return { ...named, verdict: "tests_changed", reason: reason ? `${why} ${reason}` : why };
}

async function keepNote({ state, trees }: Place, verification: Verification, base: string, time: number) {
  const { tree, changed_files: changed, changed_tests = [], suspicions = [] } = verification;
  const isChanged = (file?: string): file is string => file !== undefined && changed.includes(file);
  const objectedTo = [...changed_tests, ...suspicions.flatMap(({ file }) => (isChanged(file) ? file : changed))];
  const inTree = new Set((await trees.files(tree)).map(({ path }) => path));
  const outside = changed_tests.filter((path) => !inTree.has(path));
  const ignored = Object.fromEntries(outside.map((path) => [path, digestOf(trees, path)]));
  const note = { version: 1, time, base, tree, changed, objectedTo, ignored };
  writeAtomically(
    join(state.dir("workspace", FOLDER), `${hashOf(JSON.stringify([tree, ignored]))}.json`),
    JSON.stringify(note),
  );
}
