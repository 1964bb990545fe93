import { statusOf } from "./api.ts";

/** Undefined if the token lacks the permission. `what` ends the sentence "The token may not …". */
export type IfPermitted = <Result>(what: string, request: () => Promise<Result>) => Promise<Result | undefined>;

const ASK_AGAIN_MS = 3_600_000;

/** For requests that work can go on without. A refusal is a warning, and is not repeated for each pull request. */
export function optionalPermissions(warn: (text: string) => void): IfPermitted {
  const refusedAt = new Map<string, number>();
  return async (what, request) => {
    if (Date.now() - (refusedAt.get(what) ?? 0) < ASK_AGAIN_MS) return undefined;
    try {
      return await request();
    } catch (error) {
      if (statusOf(error) !== 403) throw error;
      refusedAt.set(what, Date.now());
      warn(`The forge's token may not ${what}, so Gaffer goes on without that. Give the token that permission.`);
      return undefined;
    }
  };
}
