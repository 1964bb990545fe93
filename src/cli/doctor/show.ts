// A diagnosis as text.

import { count } from "../../core/util/text.ts";
import type { Comparison } from "../../dispatch/workers/compare.ts";
import type { Diagnosis, Finding, NamedEntry } from "../../sdk/doctor/diagnose.ts";
import { print, type Style, table } from "../output.ts";

type Row = (string | number)[];

const STYLES: Record<Finding["severity"], Style> = { error: "red", warning: "yellow", note: "dim" };

/** `short` abbreviates a path. */
export function showDiagnosis(found: Diagnosis, sandboxWorks: boolean, short: (path: string) => string): void {
  const section = <Entry extends { scope: string; path: string }>(
    title: string,
    entries: readonly Entry[],
    cells: (entry: Entry) => Row,
  ) => {
    if (entries.length === 0) return;
    print(`\n${title}`, "bold");
    table(entries.map((entry) => ["", ...cells(entry), entry.scope, short(entry.path)]));
  };
  const withCost = ({ name, tokens, tokensOnUse }: NamedEntry) => [name, `${tokens} + ${tokensOnUse} tokens`];
  const unless = (active: boolean) => (active ? "" : " (not in force)");

  print(`${found.projectDir} is ${found.trusted ? "trusted" : "not trusted"}.`);
  print(sandboxWorks ? "The sandbox works." : "There is no working sandbox.");
  section("Settings, strongest first", found.settings, ({ keys }) => [count(keys.length, "key")]);
  section("Instructions", found.instructions, ({ tokens, onDemand }) => [
    `${tokens} tokens${onDemand ? ", on demand" : ""}`,
  ]);
  section("Memory (recalled by relevance)", found.memory, ({ notes }) => [count(notes, "note")]);
  section("Plugins", found.plugins, ({ name }) => [name]);
  section("Skills (listed + on use)", found.skills, withCost);
  section("Commands (listed + on use)", found.commands, withCost);
  section("Agents (listed + on use)", found.agents, withCost);
  section("Hooks", found.hooks, ({ event, matcher, type, target, active }) => [
    event + unless(active),
    matcher || "*",
    target || type,
  ]);
  section("MCP servers (their tools' cost is known only once they run)", found.mcpServers, (server) => [
    server.name + unless(server.active),
    server.type,
    server.target,
  ]);

  const { instructions, skills, agents } = found.tokens;
  print(`\nTokens in each request, estimated: instructions ${instructions}, skills ${skills}, agents ${agents}.`);
  showProblems(found, short);
}

export function showProblems(found: Diagnosis, short: (path: string) => string): void {
  print(`\n${found.problems.length === 0 ? "No problems." : count(found.problems.length, "problem")}`, "bold");
  for (const { severity, path, message, fix } of found.problems) {
    print(`  ${severity}: ${short(path)}: ${message}`, STYLES[severity]);
    if (fix) print(`    ${fix}`);
  }
}

// The interactive session beside the worker, as text.

export function showComparison({ worker, axes, guards }: Comparison): void {
  table([["", "Interactive", `Worker (${worker})`], ...axes.map((row) => [row.axis, row.interactive, row.worker])]);
  for (const [side, name] of Object.entries({ interactive: "the interactive session", worker: "the worker" })) {
    const own = guards.filter(({ only }) => only === side);
    if (own.length > 0) print(`\nGuards that only ${name} has`, "bold");
    for (const { guard, why } of own) {
      print(`  ${guard}`, "yellow");
      print(`    ${why}`);
    }
  }
}
