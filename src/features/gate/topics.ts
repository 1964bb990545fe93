// What the gate tells a front end, beside its verdicts.
import { defineTopic } from "../../core/log/topic.ts";
import type { Verification } from "../../core/verification.ts";

/**
 * Not logged. `challenging` says that the checks have passed, and the challenger is at work. `final` is a verdict that
 * has just been reached, and that does not go back to the model.
 */
export const backgroundChecks = defineTopic<{ running: boolean; challenging?: true; final?: Verification }>(
  "verify.background",
);
/** The user has named the session's check with /checks. With no command, they have taken that back. */
export const checkNamed = defineTopic<{ command?: string }>("verify.named");
