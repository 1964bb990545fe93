import type { Step } from "../extension.ts";
import { Halt } from "../run/ending.ts";
import { unlessAborted } from "../util/abort.ts";
import { createMutex, type Mutex } from "../util/mutex.ts";
import { documentTokens } from "./document.ts";
import type { Usage } from "./message.ts";
import { MAX_WEB_SEARCHES, type Model, type ModelRequest } from "./model.ts";
import type { PartialReply } from "./reply.ts";
import { noUsage, promptTokens } from "./spending.ts";
import { estimateTokens } from "./tokens.ts";

/** A ceiling on spending. Before a request is sent, its highest possible cost must fit in what is left. */
export interface Budget {
  /** Runs requests one after another, so that two cannot both be authorized against the same remainder. */
  lock: Mutex;
  /** The request with its reply limited to what the remaining budget can pay for. Throws Halt if that is too little. */
  authorize(step: Step): Step;
  /**
   * Authorizes a child's request. If the budget is ample, the request's highest cost is reserved and other requests
   * may run in parallel. Otherwise it holds the lock until `release` is called.
   */
  reserve(step: Step, signal: AbortSignal): Promise<{ step: Step; release(): void }>;
  /** Call it after each attempt. Calibrates the token estimate, and counts tokens that the provider did not report. */
  settle(step: Step, reply: PartialReply): void;
}

const MIN_REPLY_TOKENS = 128;
const IMAGE_TOKENS = 5_000;
/** An allowance for the pages that searches bring in. They are billed as input, again after each search. */
const SEARCH_TOKENS = 90_000;
/** The tokens that a provider adds to every request. */
const ENVELOPE_TOKENS = 100;
/** How far a provider's count may exceed our estimate: before it has counted once, and after. */
const MARGIN = { first: 1.4, later: 1.1 };

/** `spent` is what has been charged so far, or null if some of it has no known price. */
export function createBudget(limitUsd: number, spent: () => number | null): Budget {
  const countedPerEstimated = new Map<string, number>();
  let unreported = 0;
  const exhausted = (why: string) => new Halt("budget_exhausted", `The budget of $${limitUsd} ${why}`);
  const reservations = new Map<Promise<void>, number>();
  const reserved = () => [...reservations.values()].reduce((sum, amount) => sum + amount, 0);
  const inputOf = (step: Step) => {
    const ratio = countedPerEstimated.get(step.model.id);
    const added = ENVELOPE_TOKENS + (step.webSearch ? SEARCH_TOKENS : 0);
    return estimateRequest(step) * (ratio ? ratio * MARGIN.later : MARGIN.first) + added;
  };
  const budget: Budget = {
    lock: createMutex(),
    authorize(step) {
      const { model } = step;
      const charged = spent();
      if (!model.cost) throw exhausted(`cannot be kept. ${unknownPrice(model)}`);
      if (charged === null) throw exhausted("cannot be kept, since some of the work so far has no known price.");
      const input = inputOf(step);
      const floor = worstCost(step, input, 0);
      const perToken = (worstCost(step, input, 1000) - floor) / 1000;
      const left = limitUsd - charged - unreported - reserved() - floor;
      const wanted = step.maxTokens ?? model.maxOutput;
      if (left < perToken * Math.min(wanted, MIN_REPLY_TOKENS)) {
        const used = `$${(charged + unreported).toFixed(4)} is spent`;
        throw exhausted(`does not cover another request: ${used}. Raise --max-budget-usd to go on.`);
      }
      return { ...step, maxTokens: perToken > 0 ? Math.min(wanted, Math.floor(left / perToken)) : wanted };
    },
    reserve: (step, signal) =>
      new Promise((resolve, reject) => {
        const take = async () => {
          const worst = worstCost(step, inputOf(step), step.maxTokens ?? step.model.maxOutput);
          // Children may reserve half of what is left. The other half is for the session's own requests.
          const isSpare = () => reserved() + worst <= (limitUsd - (spent() ?? limitUsd) - unreported) / 2;
          while (reservations.size > 0 && !isSpare()) await unlessAborted(Promise.race(reservations.keys()), signal);
          const affordable = budget.authorize(step);
          const spare = isSpare();
          const released: Promise<void> = new Promise((done) => {
            const release = () => {
              reservations.delete(released);
              done();
            };
            resolve({ step: affordable, release });
          });
          if (spare) reservations.set(released, worst);
          else await released;
        };
        budget.lock(take, signal).catch(reject);
      }),
    settle(step, { content, usage, stopReason }) {
      const counted = promptTokens(usage);
      const estimated = estimateRequest(step);
      // What a search brings in says nothing of how well requests are estimated.
      if (counted > 0 && !step.webSearch) countedPerEstimated.set(step.model.id, Math.max(1, counted / estimated));
      if (content.length === 0 || (counted > 0 && stopReason)) return;
      // A reply that broke off before its counts arrived is still billed.
      const written = Math.max(0, estimateTokens(JSON.stringify(content)) - usage.output_tokens);
      unreported += worstCost(step, counted > 0 ? 0 : estimated, written);
    },
  };
  return budget;
}

export function unknownPrice({ id }: Model): string {
  return `The price of ${id} is unknown: give it in the setting catalogue["${id}"].price, or drop --max-budget-usd.`;
}

/** Assumes that nothing is read from the cache. */
function worstCost({ model, webSearch }: Step, input: number, output: number): number {
  const rest = { ...noUsage(), output_tokens: output, ...(webSearch && { web_search_requests: MAX_WEB_SEARCHES }) };
  const cost = (usage: Partial<Usage>) => model.cost?.({ ...rest, ...usage }) ?? 0;
  return Math.max(cost({ input_tokens: input }), cost({ cache_creation_input_tokens: input }));
}

/** A guess at the tokens of a request. Images and the pages of PDFs count at a flat rate, not by their bytes. */
function estimateRequest({ system, tools, messages }: ModelRequest): number {
  let media = 0;
  const text = JSON.stringify([system, tools, messages.map(({ content }) => content)], (_, value) => {
    if (value?.source?.type !== "base64") return value;
    media += value.type === "document" && value.source.data ? documentTokens(value) : IMAGE_TOKENS;
    return undefined;
  });
  return estimateTokens(text) + media;
}
