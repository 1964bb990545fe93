// Whether a verdict that is no success goes back to the model. Where only a person can judge, one is asked first.
import type { Host } from "../../core/extension.ts";
import { listOf } from "../../core/util/text.ts";
import type { Verification } from "../../core/verification.ts";
import { commandsIn, describeTest, feedbackOn, VERDICTS, wasFailingBefore } from "../../verification/index.ts";
import type { Strays } from "./strays.ts";

const LEAVE = "Leave it";
const LEAVE_ALWAYS = "Leave it, and do not ask again in this session";
const SEND_BACK = "Send the model back";
const MAY_BE_THE_USERS = "That may be the user's own edit, so do not take it back.";

/** Gives what to tell the model, or undefined if it should stay idle. `jobSignal` is that of checks in the background. */
export type SendBack = (verification: Verification, jobSignal?: AbortSignal) => Promise<string | undefined>;

export function createSendBack(host: Host, strays: Strays): SendBack {
  let leavesRed = false;
  /** The strays in spite of which the user has sent the model back, so that later rounds do not ask again. */
  let sentBackDespite: string | undefined;

  async function ask(question: string, labels: string[], jobSignal?: AbortSignal): Promise<string> {
    const signal = jobSignal ?? host.signal;
    const choices = [{ question, options: labels.map((label) => ({ label })) }];
    const { allow, answers } = await host.ask(
      { kind: "choice", choices, ...(jobSignal && { background: true }) },
      signal,
    );
    signal.throwIfAborted();
    return allow ? answers?.[question] || SEND_BACK : LEAVE;
  }

  async function askAboutRed(verification: Verification, jobSignal?: AbortSignal): Promise<string> {
    const red = verification.checks.filter((check) => check.failing_before);
    const tests = red.flatMap(({ failures = [] }) => failures.map(describeTest));
    const names = tests.length > 0 ? ` Red already: ${listOf(tests)}.` : "";
    const question = `${commandsIn(red)} failed before this change too, and nothing is newly red.${names} What now?`;
    const answer = await ask(question, [LEAVE, LEAVE_ALWAYS, SEND_BACK], jobSignal);
    leavesRed = answer === LEAVE_ALWAYS;
    return leavesRed ? LEAVE : answer;
  }

  return async (verification, jobSignal) => {
    const { verdict, checks, changed_assertions = [], suspicions = [] } = verification;
    const changed = strays.describe(verification);
    const feedback = feedbackOn(verification) + (changed ? `\n\n${changed} ${MAY_BE_THE_USERS}` : "");
    if (!host.attended) return feedback;
    // Only the person knows whether the behaviour was meant to change. The front end offers to accept it.
    if (verdict === "tests_changed" && changed_assertions.length > 0 && suspicions.length === 0) return undefined;
    // The model would be told to take back what may be the user's own edit.
    if (changed && VERDICTS[verdict].acceptable) return undefined;
    const wasRed = wasFailingBefore(checks);
    if (!wasRed && (!changed || changed === sentBackDespite)) return feedback;
    if (wasRed && leavesRed) return undefined;
    const answer = wasRed
      ? await askAboutRed(verification, jobSignal)
      : await ask(`${changed} That may be why they failed. What now?`, [LEAVE, SEND_BACK], jobSignal);
    if (answer === LEAVE) return undefined;
    sentBackDespite = changed;
    const wish = answer === SEND_BACK ? "The user wants this failure mended." : `The user says: ${answer}`;
    return `${feedback}\n\n${wish}`;
  };
}
