// What `/effort` takes and says.
import { UsageError } from "../core/errors.ts";
import { EFFORTS, type Effort, type Model } from "../core/model/model.ts";
import { takesEffort } from "./family.ts";

const LEVELS = ["auto", ...EFFORTS] as const;

export function readLevel(text: string, model: Model): Effort | "auto" {
  const level = LEVELS.find((one) => one === text.toLowerCase());
  if (!level) throw new UsageError(`The effort must be one of ${LEVELS.join(", ")}, not ${text}.`);
  if (level !== "auto" && !takesEffort(model.id)) throw new UsageError(hasNone(model));
  return level;
}

export function describeEffort(level: Effort | "auto", model: Model): string {
  if (!takesEffort(model.id)) return hasNone(model);
  return level === "auto" ? "Effort: auto, which leaves it to the model." : `Effort: ${level}.`;
}

function hasNone({ id }: Model): string {
  return `${id} has no effort to set. /model chooses another model.`;
}
