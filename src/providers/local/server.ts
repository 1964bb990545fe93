// A server that the user runs has limits of its own, which no catalogue knows. So it is asked.
import { ModelError } from "../../core/model/model.ts";
import { withCommas } from "../../core/util/format.ts";
import { eachOnce } from "../../core/util/memoize.ts";
import { vendorOf } from "../names.ts";
import type { Server } from "../window.ts";
import type { Target, Wire } from "../wire.ts";
import type { ServerFacts } from "./facts.ts";

const OLLAMA_PORT = "11434";

/** The catalogue knows the vendors' own models, except for those whose weights anyone may serve. */
export function mayBeSelfHosted({ provider, chosen, login, name, baseUrl, key }: Target): boolean {
  // Ollama's manual advises that key, and giving a local model a hosted one's name.
  if (provider === "ollama" || key === "ollama" || new URL(baseUrl).port === OLLAMA_PORT) return true;
  return Boolean(chosen) && !login && (!vendorOf(name) || name.startsWith("gpt-oss"));
}

/**
 * The server of `target`, whose `window` is the one that the user gave, if any. `stream` is `usual`, unless the
 * server has a better API.
 */
export function ownServer(target: Target, usual: Wire): Server & { stream: Wire } {
  const warnOnce = eachOnce(target.warn);
  let facts: ServerFacts | undefined;

  async function ask(signal: AbortSignal): Promise<ServerFacts> {
    // A server that has told nothing is not asked again. Any other may have been restarted with another window.
    if (facts && !facts.advice) return facts;
    facts = await (await import("./facts.ts")).factsOfServer(target, signal);
    if (facts.window && target.window && facts.window < target.window) {
      const sizes = `${withCommas(facts.window)} tokens, not ${withCommas(target.window)}`;
      warnOnce(`${target.id} has a window of ${sizes}. ${facts.advice}`);
    }
    if (target.provider === "ollama" && !facts.advice) {
      const risk = "so Gaffer cannot set its window, and it may cut long prompts without an error";
      warnOnce(`Ollama's own API does not answer at the address in ${target.baseUrlSource}, ${risk}.`);
    }
    return facts;
  }

  /** A server that fails to list its models may still take the request. Ollama would take it and cut it. */
  function unknown(error: unknown): ServerFacts {
    if (target.provider === "ollama" || !(error instanceof ModelError) || error.kind === "invalid") throw error;
    return {};
  }

  return {
    get window() {
      return facts?.window && Math.min(facts.window, target.window ?? Infinity);
    },
    get advice() {
      return facts?.advice;
    },
    ask,
    async *stream(_, request, signal) {
      const { wire = usual, withoutTools } = facts ?? (await ask(signal).catch(unknown));
      if (withoutTools && request.tools.length > 0) {
        const advice = `${withoutTools} To only talk to it, pass --tools "".`;
        throw new ModelError("invalid", `${target.id} cannot call tools, so it can neither read nor edit. ${advice}`);
      }
      yield* wire(target, request, signal);
    },
  };
}
