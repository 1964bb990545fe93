import { spawn } from "node:child_process";
import dns from "node:dns";
import { once } from "node:events";
import { connect } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { httpRequest } from "../../src/platform/http/request.ts";

/** It accepts nothing for a while. Once its backlog is full, a handshake waits for the client's second try. */
const SLOW_SERVER = `
  const server = require("node:http").createServer((_, response) => response.end());
  server.listen({ host: "127.0.0.1", port: 0, backlog: 1 }, () => {
    require("node:fs").writeSync(1, String(server.address().port));
    require("node:fs").readSync(0, Buffer.alloc(1));
  });`;

test.runIf(process.platform === "linux")(
  "a handshake of a second is not given up for the host's next address",
  async () => {
    const server = spawn(process.execPath, ["-e", SLOW_SERVER]);
    onTestFinished(() => void server.kill());
    const port = Number((await once(server.stdout, "data"))[0]);
    const fillers = [connect(port, "127.0.0.1"), connect(port, "127.0.0.1")];
    await Promise.all(fillers.map((socket) => once(socket, "connect")));
    const addresses = ["127.0.0.1", "127.0.0.2"].map((address) => ({ address, family: 4 }));
    vi.spyOn(dns, "lookup").mockImplementation((_, __, done) => {
      setImmediate(done, null, addresses);
      setTimeout(() => server.stdin.write("\n"), 400);
    });
    const response = await httpRequest({ url: `http://slow.example.test:${port}`, env: {} });
    for (const stream of [response, ...fillers]) stream.destroy();
    expect(response.statusCode).toBe(200);
  },
);
