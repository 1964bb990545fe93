import { isDeepStrictEqual } from "node:util";
import type { Forge } from "../tracker.ts";
import type { StepContext } from "./context.ts";
import { openRemote, type Remote, type RemoteAddress } from "./remote.ts";

/** A token can expire between two git commands. One that fails is run again if the forge has a new token by then. */
export function renewing({ repository }: StepContext, forge: Forge, first: RemoteAddress, signal: AbortSignal) {
  let address = first;
  return async <Result>(use: (remote: Remote) => Promise<Result>): Promise<Result> => {
    try {
      return await use(openRemote(repository, address, signal));
    } catch (error) {
      signal.throwIfAborted();
      const fresh = await forge.remote().catch(() => address);
      if (isDeepStrictEqual(fresh.env, address.env)) throw error;
      address = fresh;
      return use(openRemote(repository, address, signal));
    }
  };
}
