// A stand-in for GitHub on loopback: the `emulate` emulator, behind a server that records what Gaffer sends.
import { once } from "node:events";
import { createServer, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { createEmulator } from "emulate";

export const REPOSITORY = "owner/app";

/** Starts a forge with one labelled issue, whose number is 1. `sent` gathers the address and body of each request. */
export async function startForge({ token, title, body }) {
  const sent = [];
  const front = createServer(async (incoming, response) => {
    // Gaffer can be killed in the middle of a request.
    const content = await buffer(incoming).catch(() => undefined);
    if (!content) return;
    const { method, url, headers } = incoming;
    sent.push({ method, url, body: content.toString() });
    if (url.endsWith("/graphql")) return answerGraphql(response);
    request({ host: "127.0.0.1", port, method, path: url, headers, agent: false }, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    })
      .on("error", () => response.destroy())
      .end(content);
  });
  const url = `http://127.0.0.1:${await listen(front)}`;
  const port = await freePort();
  const emulator = await createEmulator({
    service: "github",
    port,
    baseUrl: url,
    seed: {
      tokens: { [token]: { login: "owner", scopes: ["repo"] } },
      github: { users: [{ login: "owner" }], repos: [{ owner: "owner", name: "app", auto_init: true }] },
    },
  });

  async function post(path, content) {
    const headers = { authorization: `token ${token}`, "content-type": "application/json" };
    const options = { method: "POST", headers, body: JSON.stringify(content) };
    const response = await fetch(`http://127.0.0.1:${port}/repos/${REPOSITORY}${path}`, options);
    if (!response.ok) throw new Error(`The forge refused POST ${path}: ${await response.text()}`);
  }
  await post("/issues", { title, body });
  await post("/issues/1/labels", { labels: ["gaffer"] });

  async function close() {
    front.close();
    front.closeAllConnections();
    await emulator.close();
  }
  return { url, sent, close };
}

/**
 * The emulator has no GraphQL. Gaffer asks it who edited the issue, and no one has. It also uses it to turn a draft
 * into a ready pull request or back, and reads nothing from that answer.
 */
function answerGraphql(response) {
  const issue = { includesCreatedEdit: false, userContentEdits: { nodes: [] } };
  response.writeHead(200, { "content-type": "application/json" });
  response.end(JSON.stringify({ data: { repository: { issue } } }));
}

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

async function freePort() {
  const probe = createServer();
  const port = await listen(probe);
  await once(probe.close(), "close");
  return port;
}
