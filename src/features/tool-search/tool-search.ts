import * as z from "zod";
import type { ExtensionFactory, Host } from "../../core/extension.ts";
import { viewCutTopic } from "../../core/log/conversation.ts";
import { foldConversation } from "../../core/log/rewind.ts";
import { defineTopic } from "../../core/log/topic.ts";
import { callsOf } from "../../core/model/message.ts";
import type { ToolSpec } from "../../core/model/model.ts";
import { estimateTokens } from "../../core/model/tokens.ts";
import { aliasOf } from "../../core/tools/aliases.ts";
import { specOf, type Tool } from "../../core/tools/tool.ts";
import { oneLine } from "../../core/util/text.ts";
import { listing } from "./listing.ts";

const NAME = "ToolSearch";
const DEFAULT_RESULTS = 5;
/** The share of the window that loaded schemas may fill. */
const LOADED_SHARE = 0.25;
/** OpenAI refuses a request with more. */
const MAX_TOOLS = 128;

/** `dropped` are those of `names` that were loaded earlier and no longer fit. They become the newest again. */
const loadedTopic = defineTopic<{ names: string[]; dropped: string[] }>("tools-loaded");

export const toolSearch: ExtensionFactory = (host) => {
  const deferred = () => host.tools().filter((tool) => tool.deferred);
  const canSearch = (): boolean => host.tools().includes(ownTool);
  const describe = (tools: Tool[]) => listing(tools, Math.min(6_000, Math.max(1_200, host.model().window / 40)));
  const wanted = foldConversation(
    host.log,
    () => new Set<string>(),
    (names, entry) => {
      for (const name of loadedTopic.read(entry)?.dropped ?? []) names.delete(aliasOf(name));
      const called = entry.type === "assistant" ? callsOf(entry.message).map((call) => call.name) : [];
      for (const name of loadedTopic.read(entry)?.names ?? called) names.add(aliasOf(name));
      return names;
    },
  );
  // Reset by a compaction or a rewind, which may have removed the announcement.
  const announced = foldConversation(
    host.log,
    () => new Set<string>(),
    (names, entry) => (viewCutTopic.read(entry) ? new Set() : names),
  );

  // The description is fixed when it is first read, to keep the prompt cache valid. Later tools are announced instead.
  let listed: Tool[] | undefined;
  let offered: readonly ToolSpec[] = [];
  const list = () => describe((listed ??= deferred()));
  const load = (names: string[]) => {
    const dropped = names.filter((name) => wanted().has(aliasOf(name)) && !offered.some((spec) => spec.name === name));
    host.log.append(loadedTopic.note({ names, dropped }));
  };
  const ownTool = searchTool(host, list, load);

  function announceNewTools(): undefined {
    if (!listed) return;
    const known = new Set([...listed.map((tool) => tool.name), ...announced()]);
    const late = deferred().filter(({ name }) => !known.has(name) && !wanted().has(aliasOf(name)));
    if (late.length === 0 || !canSearch()) return;
    for (const { name } of late) announced().add(name);
    host.inbox.push({ source: "tools", content: `${NAME} can now also load:\n${describe(late)}`, passive: true });
  }

  return {
    name: "tool search",
    tools: () => [ownTool],
    onPrompt: announceNewTools,
    afterBatch: announceNewTools,
    aroundModel(step, next) {
      const hidden = new Map(deferred().map((tool) => [aliasOf(tool.name), tool]));
      if (hidden.size === 0 && canSearch())
        return next({ ...step, tools: step.tools.filter((spec) => spec.name !== NAME) });
      // Without the search tool, a deferred tool could never be found.
      const names = canSearch() ? [...wanted()] : [...hidden.keys()];
      const loaded = names
        .flatMap((name) => hidden.get(name) ?? [])
        .filter((tool) => !step.tools.some((spec) => spec.name === tool.name));
      offered = newest(loaded, MAX_TOOLS - step.tools.length, step.model.window * LOADED_SHARE);
      return next({ ...step, tools: [...step.tools, ...offered] });
    },
  };
};

/** The specs of as many of the last tools as fit, in their order. */
function newest(tools: readonly Tool[], maxCount: number, maxTokens: number): ToolSpec[] {
  const specs: ToolSpec[] = [];
  let room = maxTokens;
  for (const tool of tools.toReversed()) {
    const spec = specOf(tool);
    const tokens = estimateTokens(JSON.stringify(spec));
    if (tokens > room || specs.length >= maxCount) continue;
    room -= tokens;
    specs.unshift(spec);
  }
  return specs;
}

function searchTool(
  host: Host,
  list: () => string,
  load: (names: string[]) => void,
): Tool<{ query: string; max_results?: number }> {
  return {
    name: NAME,
    get description() {
      return `Load more tools, by keywords or "select:Name,Name". Available:\n${list()}`;
    },
    schema: z.object({ query: z.string(), max_results: z.int().min(1).max(20).optional() }),
    effect: "session",
    neverWrites: true,
    concurrent: true,
    run({ query, max_results = DEFAULT_RESULTS }) {
      const candidates = host.tools().filter((tool) => tool.deferred || query.includes(tool.name));
      const found = search(candidates, query, max_results);
      const matches = found.map((tool) => tool.name);
      const data = { query, matches };
      if (found.length === 0) return { content: `No tool matches ${JSON.stringify(query)}. Try other words.`, data };
      load(matches);
      const lines = found.map((tool) => `${aliasOf(tool.name)}: ${oneLine(tool.description, 100)}`);
      return { content: `Loaded, and ready to call:\n${lines.join("\n")}`, data };
    },
  };
}

const NAME_WEIGHT = 3;

/** The tools that a query names, or else its best `limit` matches by keyword. */
function search(tools: readonly Tool[], query: string, limit: number): Tool[] {
  const selecting = /^\s*select:/.test(query);
  const terms = query
    .replace(/^\s*select:/, "")
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const named = terms.flatMap((term) => tools.filter((tool) => isNamed(tool, term)));
  if (selecting || named.length >= terms.length) return [...new Set(named)];

  const words = terms.flatMap((term) => term.match(/[\p{L}\p{M}\p{N}]+/gu) ?? []);
  const texts = tools.map((tool) => ({ tool, name: tool.name.toLowerCase(), about: tool.description.toLowerCase() }));
  const scores = new Map<Tool, number>(named.map((tool) => [tool, NAME_WEIGHT]));
  for (const word of words) {
    const hits = texts.filter(({ name, about }) => name.includes(word) || about.includes(word));
    // A word that many tools share says little about any of them.
    for (const { tool, name } of hits) {
      scores.set(tool, (scores.get(tool) ?? 0) + (name.includes(word) ? NAME_WEIGHT : 1) / hits.length);
    }
  }
  return [...scores]
    .sort(([, a], [, b]) => b - a)
    .slice(0, limit)
    .map(([tool]) => tool);
}

function isNamed({ name }: Tool, term: string): boolean {
  return name.toLowerCase() === term || aliasOf(name).toLowerCase() === term;
}
