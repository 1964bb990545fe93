// What an approval can do beyond its one call: save a rule, or change the mode.
import { messageOf } from "../../core/errors.ts";
import { emitWarning, type Host } from "../../core/extension.ts";
import type { Answer, Question } from "../../core/run/question.ts";
import type { Modes } from "./modes.ts";
import type { Rulebook } from "./rulebook.ts";
import { type RuleLists, withRules } from "./saved-rules.ts";

type Approval = Extract<Question, { kind: "approval" }>;

interface ApprovalContext {
  host: Host;
  modes: Modes;
  rulebook: Rulebook;
}

export async function askApproval(
  question: Approval,
  next: (question: Question) => Promise<Answer>,
  context: ApprovalContext,
): Promise<Answer> {
  const { host, modes, rulebook } = context;
  const { mode: wanted, rules = [], ...rest } = question;
  const withoutMode = { ...rest, rules: question.rules };
  const mode = wanted && host.attended && (await modes.canOffer(wanted)) ? wanted : undefined;
  const answer = await next(mode ? question : withoutMode);
  if (answer.allow !== true) return answer;

  if (mode && answer.switchMode) {
    // The user may have chosen a mode in another way while the question was open.
    if (await modes.canOffer(mode)) await modes.change(mode).catch((error) => emitWarning(host, messageOf(error)));
    // The yes was for a command in the sandbox, so it does not cover one outside.
    if (mode === "auto" && modes.current() !== "auto") return askApproval(withoutMode, next, context);
  }
  if (answer.forSession) rulebook.grant(rules);
  if (answer.remember && rules.length > 0) {
    const add = (lists: RuleLists) => withRules(lists, "allow", rules);
    rulebook.apply(add);
    await rulebook.save("allow", add).catch((error) => emitWarning(host, messageOf(error)));
  }
  return answer;
}
