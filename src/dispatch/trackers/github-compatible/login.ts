// Holds a forge's current token, and renews it when the forge refuses it.
import { messageOf } from "../../../core/errors.ts";
import type { Environment, Processes } from "../../../platform/process/spawn.ts";
import type { ForgeEndpoint } from "./api.ts";

export type Login = ReturnType<typeof createLogin>;

const UNAUTHORIZED = 401;

export function createLogin({ webUrl, token }: ForgeEndpoint, processes: Processes, warn: (text: string) => void) {
  let current = token.value;
  let renewal: Promise<void> | undefined;
  processes.redactor.learn("FORGE_TOKEN", current);

  /** Requests that are refused together share one renewal. If it fails, the refusal stands. */
  function renew(): Promise<void> | undefined {
    renewal ??= token
      .renew?.()
      .then(
        (value) => void (current = value),
        (error) => warn(`The forge's token could not be renewed. ${messageOf(error)}`),
      )
      .finally(() => (renewal = undefined));
    return renewal;
  }

  function withToken(given: RequestInit["headers"]): Headers {
    const headers = new Headers(given);
    // GitHub takes a JSON Web Token only as a bearer token.
    headers.set("authorization", `${current.split(".").length === 3 ? "bearer" : "token"} ${current}`);
    return headers;
  }

  return {
    /** A forge does nothing for a request that it refuses in this way, so even a write can be sent once more. */
    async send<Reply extends { status: number }>(
      headers: RequestInit["headers"],
      request: (headers: Headers) => Promise<Reply>,
    ): Promise<Reply> {
      const used = current;
      const reply = await request(withToken(headers));
      if (reply.status !== UNAUTHORIZED) return reply;
      if (current === used) await renew();
      if (current === used) return reply;
      if (reply instanceof Response) await reply.body?.cancel();
      return request(withToken(headers));
    },

    /** The token goes to this forge alone, and is in no argument, address or file. */
    forGit(): Environment {
      const first = Number(processes.env.GIT_CONFIG_COUNT) || 0;
      const key = `http.${webUrl}/.extraHeader`;
      const basic = Buffer.from(`x-access-token:${current}`).toString("base64");
      return {
        GIT_CONFIG_COUNT: String(first + 2),
        // An empty value drops the header that actions/checkout leaves behind. With two, GitHub refuses the request.
        [`GIT_CONFIG_KEY_${first}`]: key,
        [`GIT_CONFIG_VALUE_${first}`]: "",
        [`GIT_CONFIG_KEY_${first + 1}`]: key,
        [`GIT_CONFIG_VALUE_${first + 1}`]: `Authorization: Basic ${basic}`,
      };
    },
  };
}
