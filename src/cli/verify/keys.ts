// The keys that `gaffer verify` trusts, and the one that it signs with.
import { KEY_LIST, listedKeys } from "../../config/trust/listed-keys.ts";
import { UsageError } from "../../core/errors.ts";
import { keyLineOf, signingKey } from "../../platform/secrets/signing-key.ts";
import { durableState } from "../../platform/state/state.ts";
import { EXIT } from "../exit-code.ts";
import { print, printJson, warn } from "../output.ts";
import type { Checkout, VerifyFlags } from "./checkout.ts";

export async function printKey(rev: string | undefined, { printKey, json, ...others }: VerifyFlags): Promise<number> {
  if (rev !== undefined || Object.keys(others).length > 0)
    throw new UsageError("--print-key takes no revision, and no other flag than --json.");
  const key = keyLineOf(await signingKey(durableState(process.env, process.cwd(), "verify")));
  if (json) printJson({ key });
  else print(key);
  return EXIT.ok;
}

/**
 * The keys that a remote's branch lists, by default origin's default branch. Only that exact ref is read, since the
 * work can move a local branch, and a tag can have a branch's name.
 */
export async function keysOfBase({ git, trees }: Checkout, branch: string | undefined): Promise<string[]> {
  const ref = `refs/remotes/${branch ?? "origin/HEAD"}`;
  const commit = trees.inGit && (await git.attempt(["show-ref", "--verify", "--hash", ref])).stdout.trim();
  if (!commit && branch !== undefined)
    throw new UsageError(`--keys-from takes a remote's branch, such as origin/main. This clone has no ${ref}.`);
  const keys = commit ? await listedKeys(git, commit, warn) : [];
  if (keys.length === 0 && branch !== undefined) warn(`${branch} lists no key in ${KEY_LIST}.`);
  return keys;
}
