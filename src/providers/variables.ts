// The variables by which people set up Claude Code's requests.
import { UsageError } from "../core/errors.ts";
import { EFFORTS, type Effort } from "../core/model/model.ts";
import type { Environment } from "../platform/process/spawn.ts";
import { switchIn, wholeNumberIn } from "../platform/process/variables.ts";

type Limits = { window?: number; maxOutput?: number };

const STANDARD_WINDOW = 200_000;

/** The effort of CLAUDE_CODE_EFFORT_LEVEL, or else the setting's. `auto` leaves it to the model. */
export function effortIn(env: Environment, setting: Effort | undefined): Effort | undefined {
  const text = env.CLAUDE_CODE_EFFORT_LEVEL?.trim().toLowerCase();
  if (!text) return setting;
  const effort = EFFORTS.find((one) => one === text);
  if (effort || text === "auto" || text === "unset") return effort;
  throw new UsageError(`CLAUDE_CODE_EFFORT_LEVEL must be auto or one of ${EFFORTS.join(", ")}, not ${text}.`);
}

/** The limits that the variables set for Claude. They cannot raise the output limit past what the model can write. */
export function claudeLimits(env: Environment, listed: Limits, ownWindow: number | undefined): Limits {
  const isShortened = switchIn(env, "CLAUDE_CODE_DISABLE_1M_CONTEXT") && (listed.window ?? 0) > STANDARD_WINDOW;
  const window =
    ownWindow ?? wholeNumberIn(env, "CLAUDE_CODE_MAX_CONTEXT_TOKENS") ?? (isShortened ? STANDARD_WINDOW : undefined);
  const asked = wholeNumberIn(env, "CLAUDE_CODE_MAX_OUTPUT_TOKENS");
  // Room for a reply is kept free in the window, and the conversation needs some too.
  const room = Math.ceil((window ?? listed.window ?? STANDARD_WINDOW) / 2);
  return { window, maxOutput: asked && Math.min(asked, listed.maxOutput ?? asked, room) };
}
