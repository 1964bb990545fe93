import { messageOf } from "../errors.ts";
import { ModelError, type ModelErrorDetails, type ModelErrorKind } from "../model/model.ts";

export type TerminalReason =
  | "completed"
  /** The work is finished but not proven. */
  | "unverified"
  | "aborted"
  | "max_turns"
  | "time_limit"
  | "budget_exhausted"
  | "overflow"
  | "model_error"
  /** An extension refused the prompt. */
  | "prompt_blocked"
  /** An extension ended the run on purpose. */
  | "stopped"
  /** An extension kept sending the model back, and gave up. */
  | "unsatisfied"
  /** The model never produced output in the required shape. */
  | "invalid_output"
  /** The model kept making the same calls, and getting the same results. */
  | "repeating"
  /** The model's replies stayed empty, or held a call that was only text. */
  | "no_answer"
  /** The harness itself failed, for instance to write its log. */
  | "error";

export interface Ending {
  reason: TerminalReason;
  /** Why, in words for the user. */
  message?: string;
  modelError?: ModelErrorDetails & { kind: ModelErrorKind };
}

/** Thrown from a seam to end the run at once with a reason of its choice. */
export class Halt extends Error {
  override name = "Halt";
  readonly reason: TerminalReason;

  constructor(reason: TerminalReason, message: string) {
    super(message);
    this.reason = reason;
  }
}

export function endingOf(error: unknown): Ending {
  const message = messageOf(error);
  if (error instanceof Halt) return { reason: error.reason, message };
  if (!(error instanceof ModelError)) return { reason: "error", message };
  const reason = error.kind === "overflow" ? "overflow" : "model_error";
  return { reason, message, modelError: { kind: error.kind, ...error.details } };
}
