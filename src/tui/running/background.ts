// Background commands, the model's and the user's: their count, the dialog that reads or stops one, and Ctrl-B.
import { setTimeout as sleep } from "node:timers/promises";
import { matchesKey } from "@earendil-works/pi-tui";
import { messageOf } from "../../core/errors.ts";
import { duration } from "../../core/util/format.ts";
import { count, oneLine } from "../../core/util/text.ts";
import { type BackgroundCommand, topics } from "../../sdk/index.ts";
import { openPager } from "../dialogs/pager.ts";
import type { Part, PartContext } from "../part.ts";
import { dim } from "../render/style.ts";
import { fit, outputLines, wrap } from "../render/text.ts";

/** For a command that is done sooner, the hint would only flicker. */
const HINT_AFTER_MS = 2000;
const RETRY_MS = 50;

export function backgroundPart({ app, ui, session, feed, userCommands }: PartContext): Part {
  const ofModel = new Map<string, BackgroundCommand>();
  const running = new Set<string>();
  /** By id, when each Bash call that the model is waiting for began. */
  const awaited = new Map<string, { since: number }>();
  // tmux keeps the first Ctrl-B for itself, unless its prefix was changed.
  const keyName = (app.options.env ?? process.env).TMUX ? "Ctrl-B (twice in tmux)" : "Ctrl-B";
  const all = (): BackgroundCommand[] => [...ofModel.values(), ...userCommands.inBackground.values()];
  const isAwaited = () => awaited.size > 0 || userCommands.isAwaited();

  async function detach(): Promise<void> {
    userCommands.detach();
    // A call is announced before its command starts, so the request is repeated until the call has returned.
    const calls = [...awaited.values()];
    while ([...awaited.values()].some((call) => calls.includes(call))) {
      await session.command("/bashes detach");
      await sleep(RETRY_MS);
    }
  }

  async function read(id: string): Promise<void> {
    const own = userCommands.inBackground.get(id);
    const text = own ? `${own.output}\n[${id} ${own.ending ?? "is still running"}]` : await ask(id);
    const blocks = outputLines(text).map((line) => (width: number) => wrap(line, width));
    openPager(ui, `${id} ${oneLine((own ?? ofModel.get(id))?.command ?? "", 30)}`, blocks);
  }

  async function stop(id: string): Promise<void> {
    const own = userCommands.inBackground.get(id);
    const hadEnded = (own ?? ofModel.get(id))?.ending;
    await (own ? own.stop() : ask(`stop ${id}`));
    // The end of one that was running has been printed as it came.
    if (hadEnded) feed.say(`${id} ${hadEnded}.`);
  }

  const ask = async (args: string) => (await session.command(`/bashes ${args}`)) ?? "";

  async function pick(): Promise<void> {
    const listed = all().sort((a, b) => Number(!b.ending) - Number(!a.ending) || b.startedAt - a.startedAt);
    if (listed.length === 0) return feed.say("There are no background commands.");
    const states = listed.map(({ ending, startedAt }) => ending ?? `running for ${duration(Date.now() - startedAt)}`);
    const column = Math.max(...states.map((state) => oneLine(state, 24).length));
    const options = listed.map(({ id, command }, at) => ({
      label: `${id} ${oneLine(command, 200)}`,
      detail: oneLine(states[at] ?? "", 24).padEnd(column),
    }));
    const picked = await ui.dialogs.ask({ title: "Background commands", options, searchable: true });
    const chosen = listed[picked?.chosen[0] ?? -1];
    if (!chosen) return;
    if (chosen.ending) return read(chosen.id);
    const title = `${chosen.id} ${oneLine(chosen.command, 60)}`;
    const action = await ui.dialogs.ask({ title, options: [{ label: "Read its output" }, { label: "Stop it" }] });
    if (action) await (action.chosen[0] === 0 ? read : stop)(chosen.id);
  }

  return {
    handlers: {
      async bashes(args) {
        const [, verb, id = ""] = /^(stop\s+)?(\S+)$/.exec(args) ?? [];
        if (args === "") await pick();
        else if (args === "detach" && isAwaited()) await detach();
        else if (ofModel.has(id) || userCommands.inBackground.has(id)) await (verb ? stop : read)(id);
        else feed.say(await ask(args));
      },
      // In Claude Code, this is the name of the list of background commands.
      async tasks() {
        feed.say((await session.command("/tasks")) ?? "");
        if (all().some(({ ending }) => !ending)) await pick();
      },
    },
    onEvent(event) {
      if (event.type === "tool_start" && event.name === "Bash" && !event.input.run_in_background) {
        awaited.set(event.id, { since: Date.now() });
      }
      if (event.type === "tool_end") awaited.delete(event.result.id);
      if (event.type === "terminal") awaited.clear();
      const status = topics.backgroundCommand.read(event);
      if (!status) return;
      const { id, command, ending } = status;
      ofModel.set(id, status);
      if (!ending) running.add(id);
      else if (running.delete(id)) feed.say(`Background command ${id} (${oneLine(command, 60)}) ${ending}.`, "quiet");
    },
    key(key) {
      if (!matchesKey(key, "ctrl+b") || !isAwaited()) return false;
      detach().catch((error) => feed.say(messageOf(error), "error"));
      return true;
    },
    render(width) {
      const total = running.size + [...userCommands.inBackground.values()].filter(({ ending }) => !ending).length;
      const isSlow = [...awaited.values()].some(({ since }) => Date.now() - since > HINT_AFTER_MS);
      const lines = [
        (isSlow || userCommands.isAwaited()) && `${keyName} sends the command to the background`,
        total > 0 && `${count(total, "background command")} · /bashes to read or stop one`,
      ];
      return lines.flatMap((line) => (line ? [fit(dim(`  ${line}`), width)] : []));
    },
    close: () => awaited.clear(),
  };
}
