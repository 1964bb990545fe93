import { afterAll, describe, onTestFinished } from "vitest";
import { localEngine } from "../../src/dispatch/engines/local/engine.ts";
import { temporalEngine } from "../../src/dispatch/engines/temporal/index.ts";
import { engineContract } from "../dispatch/engine-contract.ts";
import { bundleOnce, startTemporal } from "../support/temporal.ts";
import { workspace } from "../support/workspace.ts";

const [server] = await Promise.all([startTemporal(), bundleOnce()]);
afterAll(server.close);

function closing(engine) {
  onTestFinished(() => engine.close());
  return engine;
}

/** Each workspace is a fleet of its own, as it has no remote. */
function newStore() {
  const { cwd, home, env } = workspace();
  const fleet = { root: cwd, home, env: { ...env, TEMPORAL_ADDRESS: server.address }, lostAfterMs: 12_000 };
  return async () => closing(await temporalEngine(fleet));
}

describe("the local engine", () => {
  engineContract(() => {
    const path = workspace({}, { git: false }).path("queue.db");
    return () => closing(localEngine(path));
  });
});

describe("the Temporal engine", () => engineContract(newStore));
