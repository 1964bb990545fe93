// Teammates: children that stay, keep their conversation, and talk by mail. This is the lead's side.

import { messageOf } from "../../core/errors.ts";
import { emitWarning } from "../../core/extension.ts";
import type { ToolOutput } from "../../core/tools/tool.ts";
import type { ChildAgent } from "./child-agent.ts";
import { findAgent } from "./definitions.ts";
import { createMailbox, type Mail } from "./mailbox.ts";
import type { Pool } from "./pool.ts";
import { type ChildOutcome, reportOf } from "./report.ts";
import { type WorkerStatus, workerTopic } from "./topics.ts";
import type { ChildSpec, SubagentContext } from "./types.ts";

const LEAD = "lead";
const NAME = /^(?!(lead|team-lead|user|you|[awh]\d+)$)[\p{L}\p{N}][\p{L}\p{N}_-]{0,47}$/iu;

export async function createTeam(context: SubagentContext, pool: Pool) {
  const { host } = context;
  let isRestoring = true;
  const mailbox = createMailbox(host, (reader) => reader === LEAD && (isRestoring || pool.isStopping()));
  const teammates = () => [...pool.children.values()].filter(({ spec }) => spec.kind === "teammate");

  function add(spec: ChildSpec): ChildAgent {
    const { id: name } = spec;
    const membership = { name, team: host.identity.sessionId, send, attach: mailbox.attach.bind(null, name) };
    const child = pool.add({ entries: [], ...spec, membership }, (outcome) => onIdle(child, outcome));
    return child;
  }

  function wake(child: ChildAgent) {
    const mayRun = !child.working && !child.ended && !pool.isStopping();
    if (mayRun && mailbox.mayHaveUnread(child.spec.id)) void child.run();
  }

  /** The idle notice is sent as mail, so that it arrives after whatever the teammate has sent. */
  function onIdle(child: ChildAgent, outcome: ChildOutcome) {
    const { turns, problem, status } = outcome;
    const text = `idle_notification: ${reportOf(outcome)}`;
    try {
      if (turns > 0 || problem) mailbox.post({ from: status.id, to: LEAD, text, idle: true });
    } catch (error) {
      host.halt("error", messageOf(error));
    }
    // A teammate that failed before its first step is not woken, since it would only fail again.
    if (turns > 0 || !problem) wake(child);
  }

  function send({ from, to, text }: Mail): string {
    const names = [LEAD, ...teammates().map(({ spec }) => spec.id)].filter((name) => name !== from);
    const wanted = to === "team-lead" ? LEAD : to.replace(/^@/, "").normalize();
    const readers = names.filter((name) => wanted === "*" || wanted === name);
    if (readers.length === 0) {
      const known = names.length > 0 ? `You can write to: ${names.join(", ")}.` : "Agent with a name starts one.";
      throw new Error(`There is no teammate ${to} to write to. ${known}`);
    }
    for (const reader of readers) mailbox.post({ from, to: reader, text });
    const children = readers.flatMap((reader) => pool.children.get(reader) ?? []);
    children.forEach(wake);
    const stopped = children.filter((child) => child.ended).map(({ spec }) => spec.id);
    const waits = ` ${stopped.join(", ")} was killed, and reads it if the lead starts it again.`;
    return `Sent to ${readers.join(", ")}.${stopped.length > 0 ? waits : ""}`;
  }

  async function startTeammate(given: ChildSpec, brief: string): Promise<ToolOutput> {
    const id = given.id.normalize();
    if (host.identity.child) throw new Error("Only the lead can start a teammate. Leave out the name.");
    if (!NAME.test(id)) throw new Error(`${id} cannot be a name. Use a short word other than lead, user or an id.`);
    if (given.isolated) throw new Error("Teammates share the checkout. For a worktree, leave out the name.");
    const before = pool.children.get(id);
    if (before?.ended) await before.end();
    if (pool.children.get(id)?.ended === false) throw new Error(`${id} is on the team already. Use SendMessage.`);
    const earlier = before && { ...before.status(), state: "done" as const };
    void add({ ...given, id, earlier, entries: before?.spec.entries ?? [] }).run(brief);
    return {
      content: `${id} has ${before ? "come back, with its conversation" : "started"}. Its mail, and an idle_notification with its report, come by themselves, also after you end your turn.`,
      data: { status: "teammate_spawned", name: id, agentId: id, agentType: given.definition.name },
    };
  }

  for (const earlier of pool.earlier.filter((status) => isRestorable(context, status))) {
    const { id, label, agent, model: name } = earlier;
    const definition = findAgent(context.agents, agent);
    const model = name === host.model().id ? host.model() : await context.resolveModel(name).catch(host.model);
    const text = `The teammate ${id} cannot go on, as there is no longer an agent named ${agent}.`;
    if (definition) add({ id, kind: "teammate", label, definition, model, earlier });
    else emitWarning(host, text);
  }
  mailbox.attach(LEAD, host);
  isRestoring = false;

  return {
    startTeammate,
    /** Also wakes those whose mail was left unread by an interruption. */
    sendAsLead(to: string, text: string): string {
      const receipt = send({ from: LEAD, to, text });
      teammates().forEach(wake);
      return receipt;
    },
  };
}

/** Only the session that started a teammate restores it. A fork must not write to the same teammate's log. */
function isRestorable({ host, state }: SubagentContext, { kind, sessionId }: WorkerStatus): boolean {
  if (kind !== "teammate" || !state.durable) return false;
  const first = host.log.entries.find((entry) => workerTopic.read(entry)?.sessionId === sessionId);
  return first?.sessionId === host.identity.sessionId;
}
