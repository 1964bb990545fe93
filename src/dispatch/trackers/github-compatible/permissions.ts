import { messageOf } from "../../../core/errors.ts";
import { statusOf } from "./api.ts";

/** Undefined if the forge refuses. `what` is a verb phrase, such as "read checks". */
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
      const status = statusOf(error);
      if (status !== 403 && status !== 404 && status !== 422) throw error;
      if (status === 403) refusedAt.set(what, Date.now());
      const advice = status === 422 ? messageOf(error) : "Give its token that permission.";
      warn(`The forge would not let Gaffer ${what}, so work goes on without that. ${advice}`);
      return undefined;
    }
  };
}
