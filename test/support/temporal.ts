import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client, Connection } from "@temporalio/client";
import { vi } from "vitest";
import { sleep } from "../../src/core/util/abort.ts";

export async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** A real Temporal dev server, from PATH, on loopback. It keeps its state in a file, so it can be restarted. */
export async function startTemporal() {
  const home = mkdtempSync(join(tmpdir(), "gaffer-test-temporal-"));
  const port = await freePort();
  const address = `127.0.0.1:${port}`;
  const args = ["server", "start-dev", "--ip", "127.0.0.1", "--port", `${port}`, "--headless"];
  args.push("--db-filename", join(home, "temporal.db"), "--log-level", "error");
  args.push("--dynamic-config-value", "frontend.enableServerVersionCheck=false");
  // A deletion waits for these queues' next checkpoints, which are 30 seconds apart by default.
  for (const queue of ["transfer", "visibility"])
    args.push("--dynamic-config-value", `history.${queue}ProcessorUpdateAckInterval="1s"`);
  const env = { PATH: process.env.PATH, HOME: home, TEMPORAL_VERSION_CHECK_DISABLED: "1" };
  const connection = Connection.lazy({ address, interceptors: [] });
  const client = new Client({ connection });
  let child = null;
  let exited = null;

  async function start() {
    let problem = "";
    let over = false;
    child = spawn("temporal", args, { env, stdio: ["ignore", "ignore", "pipe"] });
    child.stderr.on("data", (text) => (problem = (problem + text).slice(-2000)));
    exited = once(child, "close")
      .catch((error) => (problem = `${error.message}. Put Temporal's CLI on PATH.`))
      .finally(() => (over = true));
    while (!(await client.workflow.count().catch(() => false))) {
      if (over) throw new Error(`Temporal did not start: ${problem}`);
      await sleep(200);
    }
  }
  async function kill() {
    child.kill("SIGKILL");
    await exited;
  }

  await start();
  return {
    address,
    client,
    start,
    kill,
    async close() {
      await Promise.all([kill(), connection.close()]);
      rmSync(home, { recursive: true, force: true });
    },
  };
}

/** Temporal runs webpack whenever a worker starts. For the workers in this process, once is enough. */
export async function bundleOnce() {
  const { bundleWorkflowCode, DefaultLogger, Worker } = await import("@temporalio/worker");
  const create = Worker.create.bind(Worker);
  let bundle = null;
  vi.spyOn(Worker, "create").mockImplementation(async ({ workflowsPath, ...options }) => {
    if (!workflowsPath) return create(options);
    bundle ??= bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger("ERROR") });
    return create({ ...options, workflowBundle: await bundle });
  });
}

/** Every workflow's history as one text, with its payloads readable. */
export async function historyText(client, query) {
  const readable = (_, value) => (value?.type === "Buffer" ? Buffer.from(value.data).toString() : value);
  const plain = (value) => {
    if (value instanceof Uint8Array) return Buffer.from(value);
    if (typeof value !== "object" || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, plain(inner)]));
  };
  const texts = [];
  for await (const { workflowId, runId } of client.workflow.list({ query })) {
    texts.push(JSON.stringify(plain(await client.workflow.getHandle(workflowId, runId).fetchHistory()), readable));
  }
  return texts.join("\n");
}
