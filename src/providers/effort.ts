// How hard the model thinks in one session.
import type { Command, Extension, Host } from "../core/extension.ts";
import { fold } from "../core/log/log.ts";
import { defineTopic, notesOf } from "../core/log/topic.ts";
import { EFFORTS, type Effort } from "../core/model/model.ts";

/** `auto` sends no effort, and so leaves it to the model. */
export type EffortLevel = Effort | "auto";

/** Logged when `/effort` changes the effort. */
export const effortChoice = defineTopic<{ effort: EffortLevel }>("effort");

/** `/effort` wins over the caller's effort, that over a resumed session's, and that over the `configured` one. */
export function sessionEffort(ofCaller: Effort | undefined, configured: Effort | undefined) {
  let level = (): EffortLevel => ofCaller ?? configured ?? "auto";

  function extension(host: Host): Extension {
    const { log } = host;
    const stored = notesOf(effortChoice, log.entries).at(-1)?.effort;
    if (stored && ofCaller && stored !== ofCaller) log.append(effortChoice.note({ effort: ofCaller }));
    level = fold(log, level(), (latest, entry) => effortChoice.read(entry)?.effort ?? latest);
    const command: Command = {
      name: "effort",
      description: "Show how hard the model thinks, or change it",
      argumentHint: "[level]",
      instant: true,
      replaceable: true,
      needsOwner: (wanted) => wanted !== "",
      async run(wanted) {
        const { describeEffort, readLevel } = await import("./effort-levels.ts");
        if (wanted) log.append(effortChoice.note({ effort: readLevel(wanted, host.model()) }));
        return describeEffort(level(), host.model());
      },
    };
    return { name: "effort", commands: () => [command] };
  }

  return { extension, current: () => EFFORTS.find((effort) => effort === level()) };
}
