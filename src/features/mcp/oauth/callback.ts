// The address on this machine to which the browser returns after a sign-in.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf } from "../../../core/errors.ts";

/** Port 0 is any free one. Only an answer that carries `state` counts, since any web page can call this address. */
export async function listenForCallback(port: number, state: string) {
  let accept: (answer: URLSearchParams) => void;
  const answer = new Promise<URLSearchParams>((resolve) => (accept = resolve));

  /** Takes the address that the browser was sent to. False if it is not the answer to this sign-in. */
  function offer(address: string): boolean {
    const parameters = new URLSearchParams(/\?([^#\s'"]*)/.exec(address)?.[1]);
    if (parameters.get("state") !== state) return false;
    accept(parameters);
    return true;
  }

  const server = createServer((request, response) => {
    const isAnswer = offer(request.url ?? "");
    response.writeHead(isAnswer ? 200 : 400, { "content-type": "text/plain", connection: "close" });
    response.end(isAnswer ? "You can close this page, and go back to Gaffer." : "Gaffer did not start this sign-in.");
  });
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error) => {
    throw new Error(`Cannot wait for the browser on port ${port}: ${messageOf(error)}`);
  });
  return {
    // Claude Code's form of the address, so that a client that was registered for it works here too.
    url: `http://localhost:${(server.address() as AddressInfo).port}/callback`,
    answer,
    offer,
    close: () => server.close().closeAllConnections(),
  };
}
