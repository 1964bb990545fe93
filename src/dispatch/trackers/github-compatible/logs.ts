// Downloads a CI log, which may be of any size.
import { fetchVia } from "../../../platform/http/fetch.ts";
import type { Environment } from "../../../platform/process/spawn.ts";
import type { Login } from "./login.ts";

const TIMEOUT_MS = 120_000;
const KEPT_BYTES = 2 * 2 ** 20;

/** Returns the log's end. Undefined if the forge no longer has it. */
export async function downloadLog(url: string, login: Login, env: Environment) {
  const fetch = fetchVia(env);
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  let response = await login.send({ "user-agent": "gaffer" }, (headers) =>
    fetch(url, { headers, signal, redirect: "manual" }),
  );
  // GitHub keeps its logs on another host, which must not get the token.
  const location = response.headers.get("location");
  if (location) {
    await response.body?.cancel();
    response = await fetch(new URL(location, url), { signal });
  }
  if (!response.ok || !response.body) {
    await response.body?.cancel();
    if ([404, 410].includes(response.status)) return undefined;
    throw new Error(`The forge answered ${response.status}. The token needs read access to Actions.`);
  }
  let kept: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of response.body) {
    kept.push(chunk);
    bytes += chunk.length;
    if (bytes < 2 * KEPT_BYTES) continue;
    kept = [Buffer.concat(kept).subarray(-KEPT_BYTES)];
    bytes = KEPT_BYTES;
  }
  return Buffer.concat(kept).toString();
}
