// A server's requests for input, as questions to the user. The model neither sees nor answers them.
import type {
  ElicitRequestFormParams,
  ElicitRequestParams,
  ElicitRequestURLParams,
  ElicitResult,
} from "@modelcontextprotocol/client";
import { messageOf } from "../../core/errors.ts";
import { emitWarning, type Host } from "../../core/extension.ts";
import type { Choice } from "../../core/run/question.ts";
import { createMutex } from "../../core/util/mutex.ts";
import { clip, listOf, oneLine } from "../../core/util/text.ts";
import { openBrowser, webAddress } from "../../platform/process/browser.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { formField, type Value } from "./form.ts";
import type { OnElicitation } from "./in-process.ts";

const MAX_MESSAGE_CHARS = 2_000;
/** A program that answers in the user's place could give the same wrong answer for ever. */
const MAX_TRIES = 5;

export interface InputRequest {
  server: string;
  params: ElicitRequestParams;
  /** The call is sent again as soon as this is accepted, so the user must have finished on the page by then. */
  retriesAtOnce: boolean;
  signal: AbortSignal;
}

export type Elicit = (request: InputRequest) => Promise<ElicitResult>;

/** Resolves to undefined if the user gave no answer. */
type Ask = (choice: Choice) => Promise<string | undefined>;

export function elicitation(host: Host, env: Environment, onElicitation?: OnElicitation): Elicit {
  const inTurn = createMutex();

  async function visit(params: ElicitRequestURLParams, lead: string, ask: Ask, request: InputRequest) {
    const page = webAddress(params.url);
    if (!page) return decline(request, "its address is no web page");
    const [open, myself] = ["Open it in the browser", "I will open it myself"];
    const question = `${lead}\nIt wants you to open a page of ${page.host}:\n${page.href}`;
    const answer = await ask({ question, options: optionsOf(open, myself, "Decline") });
    if (answer !== open && answer !== myself) return refusal(answer);
    host.emit({ type: "notice", level: "info", text: `The page for ${request.server} is at ${page.href}` });
    if (answer === open) openBrowser(page, env);
    if (!request.retriesAtOnce) return { action: "accept" } as const;
    const finished = await ask({ question: "Have you finished on that page?", options: optionsOf("Yes", "Cancel") });
    return { action: finished === "Yes" ? "accept" : "cancel" } as const;
  }

  function decline({ server, params }: InputRequest, why: string): ElicitResult {
    const message = oneLine(host.redact(params.message), 200);
    emitWarning(host, `A question of the MCP server ${server} was declined, since ${why}: ${message}`);
    return { action: "decline" };
  }

  async function forward(request: InputRequest, answer: OnElicitation): Promise<ElicitResult> {
    const { server, params } = request;
    if (params.mode === "url" && !webAddress(params.url)) return decline(request, "its address is no web page");
    const signal = AbortSignal.any([request.signal, host.signal]);
    try {
      return await answer({ ...params, server, message: host.redact(params.message) }, signal);
    } catch (error) {
      return signal.aborted ? { action: "cancel" } : decline(request, `it got no answer (${messageOf(error)})`);
    }
  }

  return async (request) => {
    if (onElicitation) return forward(request, onElicitation);
    if (!host.attended) return decline(request, "no one is here to answer");
    const { server, params } = request;
    const signal = AbortSignal.any([request.signal, host.signal]);
    const ask: Ask = async (choice) => {
      if (signal.aborted) return undefined;
      const choices = [{ ...choice, header: `MCP server ${server}` }];
      const { allow, answers = {} } = await host.ask({ kind: "choice", choices }, signal);
      // The key is the question as it was shown, which is with its secrets replaced.
      return allow ? (Object.values(answers)[0] ?? "") : undefined;
    };
    const lead = `The MCP server ${server} asks: ${clip(host.redact(params.message), MAX_MESSAGE_CHARS)}`;
    // One request at a time, so that the fields of two forms do not mix.
    return inTurn(() => (params.mode === "url" ? visit(params, lead, ask, request) : fill(params, lead, ask)));
  };
}

async function fill({ requestedSchema }: ElicitRequestFormParams, lead: string, ask: Ask): Promise<ElicitResult> {
  const { properties, required = [] } = requestedSchema;
  const fields = Object.entries(properties);
  const titles = fields.map(([name, { title }]) => title ?? name);
  const agree = fields.length > 0 ? "Answer" : "Accept";
  const question = fields.length > 0 ? `${lead}\nIt wants: ${listOf(titles)}` : lead;
  const answer = await ask({ question, options: optionsOf(agree, "Decline") });
  if (answer !== agree) return refusal(answer);

  const content: [string, Value][] = [];
  for (const [name, schema] of fields) {
    const filled = await fillField(formField(name, schema, required.includes(name)), ask);
    if (!filled) return { action: "cancel" };
    if (filled.value !== undefined) content.push([name, filled.value]);
  }
  return { action: "accept", content: Object.fromEntries(content) };
}

/** Asks again after an answer that does not fit. Undefined if the user gives up. */
async function fillField({ choice, read }: ReturnType<typeof formField>, ask: Ask) {
  let { question } = choice;
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const answer = await ask({ ...choice, question });
    if (answer === undefined) break;
    const { value, fault } = read(answer);
    if (!fault) return { value };
    question = `${choice.question}\nThat answer does not fit. ${fault}`;
  }
  return undefined;
}

const optionsOf = (...labels: string[]) => labels.map((label) => ({ label }));

const refusal = (answer: string | undefined): ElicitResult => ({ action: answer === undefined ? "cancel" : "decline" });
