// Makes commit objects, signed if the user's git says so. It runs in the user's checkout and outside the sandbox, so the
// key and the signing program are the user's own, and no worker's file can stand in for either.
import { printable } from "../../core/util/text.ts";
import { BoardFault, type StepContext } from "./context.ts";
import { userSetting } from "./repository.ts";

/** Time enough to touch a hardware key, or to type a passphrase into an agent's window. */
const SIGNING_MS = 120_000;

const REMEDY =
  "Unattended work cannot type a passphrase, so unlock the key in gpg-agent or ssh-agent, or mend user.signingKey. " +
  "To commit without signing, set commit.gpgSign to false in this clone.";

interface NewCommit {
  tree: string;
  parents: readonly string[];
  message: string;
  /** False for a commit that is soon replaced. */
  sign: boolean;
}

export const signsCommits = async (context: StepContext): Promise<boolean> =>
  (await userSetting(context, "commit.gpgSign", "bool")) === "true";

/** If signing fails, the commit is made unsigned, and `fault` says why. */
export async function createCommit(
  context: StepContext,
  { tree, parents, message, sign }: NewCommit,
): Promise<{ commit: string; fault?: BoardFault }> {
  const { git, identity } = context.repository;
  const args = ["commit-tree", tree, ...parents.flatMap((parent) => ["-p", parent])];
  const options = { input: context.redactor.redact(message), env: await identity() };
  if (!sign || !(await signsCommits(context))) return { commit: await git.run(args, options) };
  const { code, stdout, stderr, stopped } = await git.attempt([...args, "-S"], { ...options, timeoutMs: SIGNING_MS });
  if (code === 0) return { commit: stdout.trim() };
  const cause = stopped ? "The signing program did not answer for two minutes." : printable(stderr).trim();
  const fault = new BoardFault(`Your git signs commits, and one could not be signed. ${REMEDY}\n${cause}`);
  return { commit: await git.run(args, options), fault };
}

/** Whether it is a commit of Gaffer's that should be signed and is not. */
export async function lacksSignature(context: StepContext, commit: string): Promise<boolean> {
  if (!(await signsCommits(context))) return false;
  const text = await context.repository.git.run(["cat-file", "commit", commit]);
  return /^Gaffer-Verdict: /m.test(text) && !/^gpgsig/m.test(text.slice(0, text.indexOf("\n\n")));
}
