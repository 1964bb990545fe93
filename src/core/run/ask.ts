import { messageOf } from "../errors.ts";
import type { Extension, Host } from "../extension.ts";
import { newId } from "../log/log.ts";
import { unlessAborted } from "../util/abort.ts";
import type { Answer, Approver, Question } from "./question.ts";

/** An approver that emits `question` events, and the function that answers them. */
export function eventApprover(emit: Host["emit"]) {
  const open = new Map<string, (answer: Answer) => void>();
  const approver: Approver = (question, signal) => {
    const id = newId();
    const answered = new Promise<Answer>((resolve) => open.set(id, resolve));
    emit({ type: "question", id, question });
    return unlessAborted(answered, signal).finally(() => open.delete(id));
  };
  return { approver, answer: (id: string, answer: Answer) => open.get(id)?.(answer) };
}

/** Puts a question through every `aroundAsk` and then to the approver. Whatever goes wrong is a no. */
export async function ask(
  question: Question,
  extensions: readonly Extension[],
  approver: Approver | undefined,
  signal: AbortSignal,
): Promise<Answer> {
  const reachUser = async (asked: Question) => (approver ? approver(asked, signal) : unattended(asked));
  const wrapped = extensions.reduceRight<typeof reachUser>(
    (next, extension) => async (asked) => extension.aroundAsk?.(asked, next) ?? next(asked),
    reachUser,
  );
  try {
    const answer = await unlessAborted(wrapped(question), signal);
    return { ...answer, allow: answer.allow === true };
  } catch (error) {
    return { allow: false, reason: `The question got no answer: ${messageOf(error)}` };
  }
}

function unattended(question: Question): Answer {
  if (question.kind !== "approval") return { allow: false, reason: "No one is here to answer." };
  const advice = "No one is here to approve it, so do not retry: find a permitted way, or say what you need.";
  return { allow: false, reason: `${question.reason ?? `${question.tool} needs approval.`} ${advice}` };
}
