import { type DispatchClient, openDispatchClient } from "../../dispatch/client.ts";
import { warn } from "../output.ts";
import { type DispatchFlags, dispatchOptions } from "./flags.ts";

/** For commands that watch and steer, and start no worker. */
export async function withDispatchClient<Result>(
  flags: DispatchFlags,
  use: (client: DispatchClient) => Promise<Result>,
) {
  const client = await openDispatchClient({ ...dispatchOptions(flags), warn });
  return use(client).finally(client.close);
}
