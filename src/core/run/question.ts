export interface Choice {
  question: string;
  header?: string;
  options: { label: string; description?: string }[];
  multiSelect?: boolean;
}

/** Something only the user can decide. `from` names the child that asks, if one does. */
export type Question = { from?: string } & (
  | {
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
    }
  | { kind: "plan"; plan: string }
  | { kind: "choice"; choices: Choice[] }
);

export interface Answer {
  allow: boolean;
  /** Told to the model. */
  reason?: string;
  /** For an approval, save its `rules`. For a plan, also accept edits from here on. */
  remember?: boolean;
  /** For an approval: run with this input instead. It is validated and judged again. */
  input?: Record<string, unknown>;
  /** For a choice: the answer to each question, keyed by the question's text. */
  answers?: Record<string, string>;
}

/** The host's way to reach the user. A throw counts as a refusal. */
export type Approver = (question: Question, signal: AbortSignal) => Answer | Promise<Answer>;
