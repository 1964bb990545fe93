import { afterAll } from "vitest";
import { faultsContract } from "../dispatch/faults-contract.ts";
import { startTemporal } from "../support/temporal.ts";

const server = await startTemporal();
afterAll(server.close);

faultsContract("temporal", { TEMPORAL_ADDRESS: server.address });
