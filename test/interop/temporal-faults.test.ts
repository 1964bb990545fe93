import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { createServer as createTlsServer } from "node:tls";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { sleep } from "../../src/core/util/abort.ts";
import { temporalEngine } from "../../src/dispatch/engines/temporal/index.ts";
import { newJob } from "../../src/dispatch/pick.ts";
import { redactingEngine } from "../../src/dispatch/redacting.ts";
import { redactorFor } from "../../src/platform/secrets/index.ts";
import { issue, judged, startWork } from "../dispatch/engine-contract.ts";
import { bundleOnce, freePort, historyText, startTemporal } from "../support/temporal.ts";
import { workspace } from "../support/workspace.ts";

const board = { kind: "folder", path: "/board" };
const POLICY = { attempts: 1, retryDelayMs: 1, bigContext: false };
const until = (check) => vi.waitUntil(check, { timeout: 300_000, interval: 250 });
vi.setConfig({ testTimeout: 600_000 });
const claim = (engine, id, more) => engine.enqueue(newJob(issue(id, more), board, new Map()), POLICY);
const finished = (engine, id) => until(async () => (await engine.job(id))?.state === "done" && engine.job(id));

const [server] = await Promise.all([startTemporal(), bundleOnce()]);
afterAll(server.close);

async function machine(fleet, { address = server.address, space = workspace(), env, ...more } = {}) {
  const variables = { ...space.env, TEMPORAL_ADDRESS: address, GAFFER_FLEET: fleet, ...env };
  const engine = await temporalEngine({
    root: space.cwd,
    home: space.home,
    env: variables,
    lostAfterMs: 12_000,
    ...more,
  });
  onTestFinished(() => engine.close());
  return engine;
}

/** A way to the server on which bytes can be held back, in either direction, and then let through. */
async function cable() {
  const sockets = { up: [], down: [] };
  const held = new Set();
  const relay = (from, to, direction) => {
    sockets[direction].push(from);
    from.on("data", (bytes) => to.write(bytes)).on("close", () => to.destroy());
    from.on("error", () => {});
    if (held.has(direction)) from.pause();
  };
  const proxy = createServer((near) => {
    const far = connect(Number(server.address.split(":")[1]), "127.0.0.1");
    relay(near, far, "up");
    relay(far, near, "down");
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  onTestFinished(() => void proxy.close());
  return {
    address: `127.0.0.1:${proxy.address().port}`,
    received: () => sockets.down.reduce((sum, socket) => sum + socket.bytesRead, 0),
    hold(...directions) {
      for (const direction of directions) held.add(direction);
      for (const socket of directions.flatMap((direction) => sockets[direction])) socket.pause();
    },
    release() {
      held.clear();
      for (const socket of Object.values(sockets).flat()) socket.resume();
    },
  };
}

test("the attempt of a machine that is cut off starts again elsewhere, and its late result counts for nothing", async () => {
  const link = await cable();
  const late = await machine("cut-off", link);
  const other = await machine("cut-off");
  const slow = startWork(late, async () => {
    link.hold("up", "down");
    await finished(other, "a");
    return { ...judged("verified"), commit: "late" };
  });
  await claim(other, "a");
  await until(() => slow.attempts.length > 0);
  const { published } = startWork(other, () => judged("verified"));
  const job = await finished(other, "a");
  link.release();
  slow.drain.abort();
  await slow.ended;

  expect(job.attempts.map(({ result }) => [result.end, result.commit])).toEqual([
    ["lost", undefined],
    ["judged", "c"],
  ]);
  expect([slow.published.length, published.length]).toEqual([0, 1]);
  expect(await other.job("a")).toEqual(job);
});

test("a machine that gets its order to publish too late does not publish", async () => {
  const link = await cable();
  const late = await machine("deaf", link);
  const other = await machine("deaf");
  // The other machine takes no attempt but its own task, which shows that it is at work.
  const others = startWork(other, () => judged("verified"), { only: "warm-up" });
  await other.enqueue(newJob(issue("warm-up"), { kind: "task" }, new Map()), POLICY);
  await finished(other, "warm-up");
  const slow = startWork(late, () => {
    link.hold("down");
    return judged("verified");
  });
  await claim(other, "a");
  expect((await finished(other, "a")).outcome).toBe("verified");
  link.release();
  await until(async () => (await late.job("a"))?.state === "done");
  slow.drain.abort();
  await slow.ended;

  const history = await historyText(server.client, "WorkflowId = 'deaf/a'");
  expect(history).toContain("activity Heartbeat timeout");
  expect(slow.published).toEqual([]);
  expect(others.published.map((job) => job.issue.id)).toEqual(["warm-up", "a"]);
});

test("a result is published by the machine that holds its worktree", async () => {
  const engines = [await machine("pair"), await machine("pair")];
  const busy = () => shifts.every(({ attempts }) => attempts.length > 0);
  const shifts = engines.map((engine) =>
    startWork(engine, () => until(busy).then(() => judged("verified")), { concurrency: 1 }),
  );
  const ids = [..."abcdefgh"];
  for (const id of ids) await claim(engines[0], id);
  for (const id of ids) await finished(engines[0], id);
  const idsOf = (jobs) => jobs.map((job) => job.issue.id).sort();
  for (const { attempts, published } of shifts) expect(idsOf(published)).toEqual(idsOf(attempts));
});

test("a secret in a result or an error is hidden before it reaches the history", async () => {
  const engine = redactingEngine(await machine("secret"), redactorFor({ DB_PASSWORD: "hunter2" }));
  const checks = [{ command: "test", exit_code: 1, duration_ms: 1, output: `hunter2 ${"x".repeat(3_000_000)}` }];
  const leaky = { ...judged("failed"), claim: "I used hunter2", evidence: "hunter2 is wrong" };
  const attempt = (job) =>
    job.issue.id === "a"
      ? { ...leaky, verification: { ...leaky.verification, checks } }
      : Promise.reject(new Error("No login with hunter2"));
  const publish = () => Promise.reject(new Error("Refused hunter2", { cause: new Error("hunter2") }));
  startWork(engine, attempt, { publish });
  for (const id of ["a", "b"]) await claim(engine, id);
  for (const id of ["a", "b"]) await finished(engine, id);
  const history = await historyText(server.client, "TaskQueue = 'secret'");
  for (const text of ["I used", "No login with", "Refused"])
    expect(history).toContain(`${text} [redacted:DB_PASSWORD]`);
  expect(history).not.toContain("hunter2");
});

test("a finished issue stays claimed after Temporal has forgotten its workflow", async () => {
  const space = workspace();
  const engine = await machine("memory", { space });
  startWork(engine, () => judged("blocked"));
  await claim(engine, "a");
  await finished(engine, "a");
  await engine.jobs();
  const workflowExecution = { workflowId: "memory/a" };
  await server.client.workflowService.deleteWorkflowExecution({ namespace: "default", workflowExecution });
  const stranger = await machine("memory");
  await until(() =>
    server.client.workflow
      .getHandle("memory/a")
      .describe()
      .then(
        () => false,
        () => true,
      ),
  );
  expect(await stranger.job("a")).toBeUndefined();

  const restarted = await machine("memory", { space });
  expect(await restarted.jobs()).toMatchObject([{ outcome: "blocked" }]);
  expect(await claim(restarted, "a")).toBe(false);
});

test("a look at the jobs does not fetch the finished ones again, not even in a new process", async () => {
  const link = await cable();
  const space = workspace();
  const writer = await machine("many");
  const body = "x".repeat(20_000);
  const OPEN = "TaskQueue = 'many' AND ExecutionStatus = 'Running'";
  for (let id = 0; id < 10; id++) {
    const job = { ...newJob(issue(`${id}`, { body }), board, new Map()), state: "done", outcome: "unchanged" };
    await writer.enqueue(job, POLICY);
  }
  const { drain, ended } = startWork(writer, () => judged("verified"));
  const engine = await machine("many", { ...link, space });
  const bytesFor = async (reader) => {
    await sleep(1100);
    const before = link.received();
    const jobs = await reader.jobs();
    return jobs.length === 10 ? link.received() - before : Number.NaN;
  };
  expect(await bytesFor(engine)).toBeGreaterThan(10 * body.length);
  await until(async () => (await server.client.workflow.count(OPEN)).count === 0);
  drain.abort();
  await ended;
  // Listings may lag by a minute, so until then those that have closed are asked for again.
  await bytesFor(engine);
  const now = Date.now;
  const clock = vi.spyOn(Date, "now").mockImplementation(() => now() + 120_000);
  onTestFinished(() => clock.mockRestore());
  await until(async () => (await bytesFor(engine)) < body.length);
  expect(await bytesFor(await machine("many", { ...link, space }))).toBeLessThan(body.length);
});

test("a workflow that an operator terminates reads as cancelled, and its worker stops", async () => {
  const engine = await machine("operator");
  let stopped = false;
  const { attempts } = startWork(engine, (_, signal) => sleep(600_000, signal).finally(() => (stopped = true)));
  await claim(engine, "a");
  await until(() => attempts.length > 0);
  await server.client.workflow.getHandle("operator/a").terminate();
  await until(() => stopped);
  await until(async () => (await engine.jobs())[0].outcome === "cancelled");
});

test("Temporal's variables set up mutual TLS, for the client and the worker alike", async () => {
  const space = workspace();
  const names = "-subj /CN=temporal.test -addext subjectAltName=DNS:temporal.test -addext basicConstraints=CA:FALSE";
  const request = `req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem ${names}`;
  execFileSync("openssl", request.split(" "), { cwd: space.cwd, stdio: "pipe" });
  const key = space.read("key.pem");
  const cert = space.read("cert.pem");
  const door = createTlsServer({ key, cert, ca: cert, requestCert: true, ALPNProtocols: ["h2"] }, (near) => {
    const far = connect(Number(server.address.split(":")[1]), "127.0.0.1");
    pipeline(near, far, near, () => {});
  }).listen(0, "127.0.0.1");
  await once(door, "listening");
  onTestFinished(() => void door.close());
  const address = `127.0.0.1:${door.address().port}`;
  const trust = { TEMPORAL_TLS_SERVER_CA_CERT_PATH: space.path("cert.pem"), TEMPORAL_TLS_SERVER_NAME: "temporal.test" };
  await expect(machine("tls", { address, env: trust })).rejects.toThrow("Temporal cannot be used");

  const login = { TEMPORAL_TLS_CLIENT_CERT_PATH: space.path("cert.pem"), TEMPORAL_TLS_CLIENT_KEY_DATA: key };
  const engine = await machine("tls", { address, env: { ...trust, ...login } });
  const { ended } = startWork(engine, () => judged("verified"));
  await claim(engine, "a");
  expect((await Promise.race([finished(engine, "a"), ended])).outcome).toBe("verified");
});

test("a server or namespace that is not there is named, with the way out", async () => {
  const address = `127.0.0.1:${await freePort()}`;
  await expect(machine("none", { address })).rejects.toThrow(new RegExp(`${address}[^]*start-dev`));
  await expect(machine("none", { env: { TEMPORAL_NAMESPACE: "typo" } })).rejects.toThrow(/typo is not found/);
});
