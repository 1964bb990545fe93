// What the status line says while checks run behind the conversation.
import { duration } from "../core/util/format.ts";
import { oneLine } from "../core/util/text.ts";
import { type Event, topics } from "../sdk/index.ts";
import { cyan, dim } from "./render/style.ts";
import { clean, SPIN_MS, spinner } from "./render/text.ts";

const MAX_COMMAND_CHARS = 30;

export function createCheckProgress(refresh: () => void) {
  let running: { since: number; step: string; ticker: NodeJS.Timeout } | undefined;

  function end(): void {
    clearInterval(running?.ticker);
    running = undefined;
  }

  return {
    end,
    onEvent(event: Event): void {
      const state = topics.backgroundChecks.read(event);
      if (state?.running) running ??= { since: Date.now(), step: "", ticker: setInterval(refresh, SPIN_MS).unref() };
      else if (state) end();
      if (running && state?.challenging) running.step = ": challenger";
      const check = topics.checkStarted.read(event);
      if (!check || !running) return;
      const command = clean(oneLine(check.name ?? check.command, MAX_COMMAND_CHARS));
      running.step = check.purpose === "work" ? `: ${command}` : ` the ${check.purpose}`;
    },
    /** With the step that is running, and without. Undefined while no check runs. */
    labels(): { long: string; short: string } | undefined {
      if (!running) return undefined;
      const elapsed = dim(duration(Date.now() - running.since));
      const label = (step: string) => `${cyan(`${spinner()} checking${step}`)} ${elapsed}`;
      return { long: label(running.step), short: label("") };
    },
  };
}
