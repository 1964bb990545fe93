import { EventEmitter, once } from "node:events";
import { expect, test } from "vitest";
import { ModelError } from "../../src/core/model/model.ts";
import { createRpc } from "../../src/sdk/remote/rpc.ts";

/** Two ends that exchange JSON, as processes do. */
function connect(ofServer, ofClient = {}) {
  const one = new EventEmitter();
  const other = new EventEmitter();
  one.send = (message) => other.emit("message", JSON.parse(JSON.stringify(message)));
  other.send = (message) => one.emit("message", JSON.parse(JSON.stringify(message)));
  return {
    client: createRpc(one, new Map(Object.entries(ofClient))),
    server: createRpc(other, new Map(Object.entries(ofServer))),
  };
}

test.each([[undefined], [null], [0], [[1, 2]], [{ a: "한" }]])("%j arrives and returns unchanged", async (value) => {
  const { client } = connect({ echo: (input) => input });
  expect(await client.request("echo", value)).toStrictEqual(value);
});

test.each(["before", "after"])("a request cancelled %s its handler starts still gets its answer", async (when) => {
  const stop = new AbortController();
  const updates = [];
  const { client } = connect({
    async work(_, { signal, progress }) {
      progress("started");
      await once(signal, "abort");
      return "half done";
    },
  });
  const onProgress = (update) => {
    updates.push(update);
    stop.abort();
  };
  const answer = client.request("work", undefined, { signal: stop.signal, onProgress });
  if (when === "before") stop.abort();
  expect([await answer, updates]).toEqual(["half done", ["started"]]);
});

test("an error keeps its class and details", async () => {
  const { client } = connect({ fail: () => Promise.reject(new ModelError("overflow", "Too long.", { window: 8 })) });
  const error = await client.request("fail").catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ModelError);
  expect(error).toMatchObject({ kind: "overflow", message: "Too long.", details: { window: 8 } });
});

test("all that a peer sent before it died is handled, and then what is open fails or is aborted", async () => {
  const written = [];
  const signals = [];
  const { client, server } = connect(
    { hang: () => new Promise(() => {}) },
    { write: (entry) => written.push(entry), tool: (_, { signal }) => signals.push(signal) && once(signal, "abort") },
  );
  const open = client.request("hang").catch((error) => error);
  void server.request("tool");
  const entries = [...Array(200).keys()];
  for (const entry of entries) server.notify("write", entry);
  const cause = new Error("It was killed.");
  await client.end(cause);
  expect(written).toEqual(entries);
  expect(await open).toBe(cause);
  expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
  await expect(client.request("hang")).rejects.toBe(cause);
});
