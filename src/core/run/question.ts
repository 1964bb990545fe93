import { messageOf } from "../errors.ts";
import type { OfferedMode } from "../tools/call.ts";
import type { CallDescription } from "../tools/describe.ts";
import { unlessAborted } from "../util/abort.ts";
export interface Choice {
  question: string;
  header?: string;
  options: { label: string; description?: string }[];
  multiSelect?: boolean;
}

/** Something only the user can decide. `from` names the child that asks, if one does. */
export type Question = { from?: string } & (
  | (Partial<CallDescription> & {
      kind: "approval";
      callId: string;
      tool: string;
      input: Record<string, unknown>;
      reason?: string;
      /** What to show a person of the reason. Absent if the call only lacks a rule. */
      caution?: string;
      /** What the call would do, such as a diff. */
      preview?: string;
      /** The rules that `remember` would save. */
      rules?: string[];
      /** A mode in which such calls need no approval, and which `switchMode` would enter. */
      mode?: OfferedMode;
    })
  | { kind: "plan"; plan: string }
  | {
      kind: "choice";
      choices: Choice[];
      /** No run waits for the answer, so the user should be free to type a prompt instead. */
      background?: true;
    }
);

export interface Answer {
  allow: boolean;
  /** Told to the model. */
  reason?: string;
  /** For an approval, save its `rules`. For a plan, also accept edits from here on. */
  remember?: boolean;
  /** @internal For an approval: its `rules` hold until the session closes, and are not saved. */
  forSession?: boolean;
  /** For an approval that has a `mode`: enter that mode, and then run the call. */
  switchMode?: boolean;
  /** For an approval: run with this input instead. It goes through the schema and the rules again. */
  input?: Record<string, unknown>;
  /** For a choice: the answer to each question, keyed by the question's text. */
  answers?: Record<string, string>;
}

/** The host's way to reach the user. A throw counts as a refusal. */
export type Approver = (question: Question, signal: AbortSignal) => Answer | Promise<Answer>;

/** An approver that emits `question` events, and the function that answers them. */
export function eventApprover(emit: (event: { type: "question"; id: string; question: Question }) => void) {
  const open = new Map<string, (answer: Answer) => void>();
  const approver: Approver = (question, signal) => {
    const id = crypto.randomUUID();
    const answered = new Promise<Answer>((resolve) => open.set(id, resolve));
    emit({ type: "question", id, question });
    return unlessAborted(answered, signal).finally(() => open.delete(id));
  };
  return { approver, answer: (id: string, answer: Answer) => open.get(id)?.(answer) };
}

type Ask = (question: Question) => Promise<Answer>;

/** Puts a question through every `aroundAsk` and then to the approver. Any error counts as a refusal. */
export async function ask(
  question: Question,
  extensions: readonly { aroundAsk?(question: Question, next: Ask): Promise<Answer> }[],
  approver: Approver | undefined,
  signal: AbortSignal,
): Promise<Answer> {
  const reachUser = async (asked: Question) => (approver ? approver(asked, signal) : unattended(asked));
  const wrapped = extensions.reduceRight<Ask>(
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
