// Whether a verdict that is no success goes back to the model. Where only a person can judge, one is asked first.
import type { Host } from "../../core/extension.ts";
import { listOf } from "../../core/util/text.ts";
import type { Verification } from "../../core/verification.ts";
import { commandsIn, describeTest, feedbackOn, wasFailingBefore } from "../../verification/index.ts";

const LEAVE = "Leave it";
const LEAVE_ALWAYS = "Leave it, and do not ask again in this session";
const SEND_BACK = "Send the model back";

/** Gives what to tell the model, or undefined if it should stay idle. `jobSignal` is that of checks in the background. */
export type SendBack = (verification: Verification, jobSignal?: AbortSignal) => Promise<string | undefined>;

export function createSendBack(host: Host): SendBack {
  let leavesRed = false;

  async function askAboutRed(verification: Verification, jobSignal?: AbortSignal): Promise<string | undefined> {
    const red = verification.checks.filter((check) => check.failing_before);
    const tests = red.flatMap(({ failures = [] }) => failures.map(describeTest));
    const names = tests.length > 0 ? ` Red already: ${listOf(tests)}.` : "";
    const question = `${commandsIn(red)} failed before this change too, and nothing is newly red.${names} What now?`;
    const options = [LEAVE, LEAVE_ALWAYS, SEND_BACK].map((label) => ({ label }));
    const signal = jobSignal ?? host.signal;
    const choices = [{ question, options }];
    const { allow, answers } = await host.ask(
      { kind: "choice", choices, ...(jobSignal && { background: true }) },
      signal,
    );
    signal.throwIfAborted();
    const answer = allow ? answers?.[question] || SEND_BACK : LEAVE;
    leavesRed = answer === LEAVE_ALWAYS;
    if (leavesRed || answer === LEAVE) return undefined;
    const wish = answer === SEND_BACK ? "The user wants this failure mended." : `The user says: ${answer}`;
    return `${feedbackOn(verification)}\n\n${wish}`;
  }

  return async (verification, jobSignal) => {
    const { verdict, checks, changed_assertions = [], suspicions = [] } = verification;
    if (!host.attended) return feedbackOn(verification);
    // Only the person knows whether the behaviour was meant to change. The front end offers to accept it.
    if (verdict === "tests_changed" && changed_assertions.length > 0 && suspicions.length === 0) return undefined;
    if (!wasFailingBefore(checks)) return feedbackOn(verification);
    return leavesRed ? undefined : askAboutRed(verification, jobSignal);
  };
}
