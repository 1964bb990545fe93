// A filter such as git-crypt or transcrypt encrypts a file as git stores it. It does not when the clone is locked, when
// the work takes the file out of .gitattributes, or when its text moves to another file.
import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { hashOf } from "../../core/util/hash.ts";
import { isFile, readText } from "../../platform/files/files.ts";
import { fields, type GitOptions, joined } from "../../platform/git/git.ts";
import type { Change, Trees } from "../../platform/git/trees/index.ts";
import { namesFilter } from "./repository.ts";
import type { IssueWorkspace, Worktree } from "./worktree.ts";

/** The names that such filters go by, as an expression that both git and JavaScript read. */
const ENCRYPTING = "[a-z-]*(crypt|sops|secret|strongbox|agenix|vault|gpg)|age([^a-z]|$)";
const IS_ENCRYPTING = new RegExp(`^(${ENCRYPTING})`, "i");
/** A shorter line could be in any file. */
const MIN_LINE_CHARS = 8;
const MAX_LINES = 200;

/** Call it on a fresh checkout. Undefined if the base encrypts nothing. */
export async function describeEncrypted(workspace: IssueWorkspace, base: string): Promise<Worktree["encrypted"]> {
  const { git, context, path: top } = workspace;
  if (!(await namesFilter(git, ENCRYPTING, [base]))) return undefined;
  const encrypted: Record<string, string[]> = {};
  for (const path of await encryptedAmong(workspace, fields(await git.run(["ls-files", "-z"])))) {
    context.redactor.learnFile(join(top, path));
    encrypted[path] = linesOf(textAt(workspace, path)).slice(0, MAX_LINES);
  }
  return encrypted;
}

/** The changes since the last commit by which `tree` would hold plain text that the repository keeps encrypted. */
export async function plainTextIn(
  workspace: IssueWorkspace,
  { encrypted, base, tree: saved }: Worktree,
  trees: Trees,
  tree: string,
): Promise<Change[]> {
  if (!encrypted) return [];
  for (const path of Object.keys(encrypted)) workspace.context.redactor.learnFile(join(workspace.path, path));
  const changes = (await trees.changes(saved, tree)).filter(
    ({ after }) => after?.mode.startsWith("100") && isFile(join(workspace.path, after.path)),
  );
  if (changes.length === 0) return [];
  const paths = changes.map(({ path }) => path);
  const guarded = new Set([
    ...(await encryptedAmong(workspace, paths)),
    ...(await encryptedOn(workspace, base, paths)),
  ]);
  const ciphertexts = new Set(
    (await trees.files(base)).filter(({ path }) => Object.hasOwn(encrypted, path)).map(({ id }) => id),
  );
  const leaks: Change[] = [];
  for (const change of changes.filter(({ after }) => !ciphertexts.has(after?.id ?? ""))) {
    const { path } = change;
    const isLeak = guarded.has(path)
      ? await isStoredAsWritten(workspace, change)
      : repeatsEncrypted(textAt(workspace, path), (await trees.read(base, path)) ?? "", encrypted);
    if (isLeak) leaks.push(change);
  }
  return leaks;
}

/** git may have changed its line ends. It compares hashes, since a snapshot holds no more of a file such as `.env`. */
async function isStoredAsWritten(workspace: IssueWorkspace, { path, after }: Change): Promise<boolean> {
  const { git, path: top } = workspace;
  // Filters leave an empty file as it is.
  if (statSync(join(top, path)).size === 0) return false;
  const hash = ["hash-object", "--no-filters"];
  const withPlainLineEnds = await git.run([...hash, "--stdin"], { input: textAt(workspace, path) });
  return after?.id === withPlainLineEnds || after?.id === (await git.run([...hash, "--", path]));
}

/** Whether a file has gained more than half of the lines of an encrypted one. */
function repeatsEncrypted(text: string, onBase: string, encrypted: Record<string, string[]>): boolean {
  const gained = new Set(linesOf(text));
  for (const line of linesOf(onBase)) gained.delete(line);
  return Object.values(encrypted).some((lines) => lines.filter((line) => gained.has(line)).length > lines.length / 2);
}

const textAt = ({ path: top }: IssueWorkspace, path: string) => orUndefined(() => readText(join(top, path))) ?? "";

function linesOf(text: string): string[] {
  const lines = text.split("\n").map((line) => line.trim());
  return [...new Set(lines.filter((line) => line.length >= MIN_LINE_CHARS))].map((line) => hashOf(line));
}

/** By the .gitattributes files of the worktree, or with `options` by those of another index. */
async function encryptedAmong({ git }: IssueWorkspace, paths: string[], options?: GitOptions): Promise<string[]> {
  const args = ["check-attr", ...(options ? ["--cached"] : []), "-z", "--stdin", "filter"];
  // Each answer has three fields: the path, the attribute and its value.
  const answers = fields(await git.run(args, { ...options, input: joined(paths) }));
  return answers.filter((_, at) => at % 3 === 0 && IS_ENCRYPTING.test(answers[at + 2] ?? ""));
}

async function encryptedOn(workspace: IssueWorkspace, commit: string, paths: string[]): Promise<string[]> {
  const env = { GIT_INDEX_FILE: join(workspace.folder, "base-index") };
  try {
    await workspace.git.run(["read-tree", commit], { env });
    return await encryptedAmong(workspace, paths, { env });
  } finally {
    rmSync(env.GIT_INDEX_FILE, { force: true });
  }
}
