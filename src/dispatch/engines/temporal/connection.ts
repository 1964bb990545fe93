// Finds the Temporal server as Temporal's own tools do, and says what is wrong when it cannot be used.
import { Client, Connection, isGrpcDeadlineError } from "@temporalio/client";
import { loadClientConnectConfig } from "@temporalio/envconfig";
import { messageOf, UsageError, userErrorMessage } from "../../../core/errors.ts";
import type { Environment } from "../../../platform/process/spawn.ts";

export type Server = Awaited<ReturnType<typeof connect>>;

const TIMEOUT_MS = 15_000;

export async function connect(env: Environment) {
  const { connectionOptions, namespace = "default" } = settingsIn(env);
  const options = { ...connectionOptions, address: connectionOptions.address ?? "localhost:7233" };
  const description = `${options.address} (namespace ${namespace})`;
  try {
    // Without the usual retries, so that a wrong address is reported at once.
    const probe = Connection.lazy({ ...options, interceptors: [] });
    await probe
      .withDeadline(Date.now() + TIMEOUT_MS, () => probe.workflowService.describeNamespace({ namespace }))
      .finally(() => probe.close());
    const client = new Client({ connection: Connection.lazy(options), namespace });
    return {
      client,
      /** For Temporal's workers, which make a connection of their own. */
      options,
      namespace,
      /** The address and namespace, for messages. */
      description,
      /** Gives up on a request that the server does not answer. */
      withTimeout: <Answer>(request: () => Promise<Answer>) => client.withDeadline(Date.now() + TIMEOUT_MS, request),
    };
  } catch (error) {
    throw new UsageError(
      `Temporal cannot be used at ${description}: ${causeOf(error)}\nStart one with "temporal server start-dev", or ` +
        "check TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and TEMPORAL_TLS.",
    );
  }
}

/** The SDK wraps what the server said in a message that says little. */
export function causeOf(error: unknown): string {
  // gRPC's message gives the time of only the last of the SDK's tries.
  if (isGrpcDeadlineError(error)) return `no answer within ${TIMEOUT_MS / 1000} seconds`;
  return error instanceof Error && error.cause ? causeOf(error.cause) : messageOf(error);
}

function settingsIn(env: Environment) {
  const set = Object.entries(env).filter((entry): entry is [string, string] => Boolean(entry[1]));
  try {
    return loadClientConnectConfig({ overrideEnvVars: Object.fromEntries(set) });
  } catch (error) {
    throw new UsageError(`The TEMPORAL_ variables, or Temporal's profile, cannot be used: ${userErrorMessage(error)}`);
  }
}
