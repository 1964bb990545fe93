// The public keys whose attestations a repository trusts.
import type { Git } from "../../platform/git/git.ts";
import { KEY_LINE } from "../../platform/secrets/signing-key.ts";

/** From the top of the repository. Workers may not change anything in its folder. */
export const KEY_LIST = ".gaffer/trusted-keys";

/**
 * `base` is a commit of the base branch, never the work. A line holds a key, and then any text about it. A line that
 * cannot be read only trusts no one, so it does not stop the others from counting.
 */
export async function listedKeys(git: Git, base: string, warn: (text: string) => void): Promise<string[]> {
  const { code, stdout } = await git.attempt(["cat-file", "blob", `${base}:${KEY_LIST}`]);
  if (code !== 0) return [];
  return stdout.split(/\r\n?|\n/).flatMap((line, index) => {
    const [word = ""] = line.trim().split(/[\s#]/, 1);
    if (KEY_LINE.test(word)) return [word];
    // A PEM file's markers are let through, so that one can be pasted whole.
    if (word && !/^-----(BEGIN|END)$/.test(word))
      warn(`Line ${index + 1} of ${KEY_LIST} is skipped: it is not a key as "gaffer verify --print-key" prints it.`);
    return [];
  });
}
