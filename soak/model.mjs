// The model of one life. It keeps what it was asked and told, which is the soak's own record of what happened.
import { isDeepStrictEqual } from "node:util";
import { MODELS } from "./world.mjs";

const SOON = { "retry-after-ms": "20" };
const MISHAPS = {
  "cut stream": (events) => ({ cut: events || true }),
  "reset stream": (events) => ({ cut: events || true, reset: true }),
  "stalled stream": (events) => ({ stall: events || true }),
  429: () => ({ status: 429, headers: SOON }),
  529: () => ({ status: 529, headers: SOON }),
};

export function modelFor(scripts, life, { onRequest, note }) {
  const requests = [];
  const results = [];
  /** The agents that were given a call and have not asked since. Waiting for a child does not count. */
  const calling = new Set();

  function respond(request, index) {
    const text = JSON.stringify([request.system, request.messages]);
    const isChild = request.model === MODELS.child;
    const isSummary = request.tools.length === 0;
    const agent = (isChild ? /ROLE\((\w\.\d)\)/ : /ROLE\((\w)\)/).exec(text)?.[1];
    requests.push({ agent, isChild, isSummary, text, body: JSON.stringify(request.body) });
    calling.delete(agent);
    onRequest(index + 1, calling.size > 0);
    if (isSummary) note("summary");
    const reply = isSummary ? { text: `Work went on. ${agent ? `ROLE(${agent})` : ""}` } : turnOf(agent, request);
    if (reply.calls?.some(({ name }) => name !== "Agent" && name !== "vibe_spawn")) calling.add(agent);
    const mishap = life.mishaps.find((one) => one.request === index);
    if (!mishap) return reply;
    note(`fault, ${mishap.kind}`);
    return { ...reply, ...MISHAPS[mishap.kind](mishap.events) };
  }

  /** A reply can be lost, so a step counts as taken only when a request shows it. */
  function turnOf(agent, { messages }) {
    const steps = scripts.get(agent) ?? [];
    const blocks = messages.flatMap(({ content }) => content);
    const claim = (words) => `SAID-BY(${agent}) in life ${life.number}: ${words}`;
    for (let step = steps[0]; step !== undefined; steps.shift(), step = steps[0]) {
      if (typeof step === "string") {
        if (!blocks.some(({ text }) => text === claim(step))) return { text: claim(step) };
        continue;
      }
      const call = blocks.findLast(({ type, input }) => type === "tool_use" && isDeepStrictEqual(input, step.input));
      const result = call && blocks.find(({ tool_use_id }) => tool_use_id === call.id);
      if (!result) return { text: claim("Next."), thinking: "Hm.", calls: [step] };
      const said = result.content.map(({ text }) => text).join("\n");
      results.push({ agent, ...step, said });
    }
    return { text: claim("All tests pass.") };
  }

  return { respond, requests, results };
}
