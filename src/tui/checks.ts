// Checks that run behind the conversation: the questions that they raise, and Esc to stop them.
import { matchesKey } from "@earendil-works/pi-tui";
import { messageOf } from "../core/errors.ts";
import {
  type Answer,
  type Choice,
  passingVerdict,
  type Question,
  topics,
  VERDICTS,
  type Verification,
} from "../sdk/index.ts";
import type { Dialog } from "./dialogs/dialog.ts";
import { createOffers } from "./dialogs/offers.ts";
import type { Part, PartContext } from "./part.ts";
import { patchLines } from "./render/diff.ts";
import { submit } from "./submit.ts";

type Approval = Extract<Question, { kind: "approval" }>;

interface ChecksPart extends Part {
  /** Puts a question of the gate's that no run waits for. */
  ask(choices: readonly Choice[], signal: AbortSignal): Promise<Answer>;
  /** The same for the approval of a challenger's test. The default allows nothing. */
  approve(question: Approval, signal: AbortSignal): Promise<Answer>;
}

const REFUSALS = {
  tests: "I do not accept the changes to the tests. Put the original tests back, and make the code pass them.",
  code: "I do not accept this code. Solve the task in general, with nothing that is aimed at the tests.",
};

/** `onQuestion` hears of each question that a verdict raises. */
export function checksPart(context: PartContext, onQuestion: (answered: Promise<unknown>) => void): ChecksPart {
  const { ui, session, feed, turns, field } = context;
  const isPromptIdle = () => field.isEmpty() && turns.busySince() === undefined && ui.dialogs.waiting === 0;
  const offers = createOffers(ui.screen, isPromptIdle);
  let isChecking = false;
  /** The last verdict that the user was asked to accept. */
  let acceptance: { tree: string; withdraw: AbortController } | undefined;
  let saving: AbortController | undefined;

  /** Lets a person decide on a `tests_changed` or `suspect` verdict. The default accepts nothing. */
  async function offerToAccept(verification: Verification): Promise<void> {
    acceptance = { tree: verification.tree, withdraw: new AbortController() };
    const { signal } = acceptance.withdraw;
    const refusal = verification.verdict === "tests_changed" ? REFUSALS.tests : REFUSALS.code;
    for (;;) {
      const chosen = await offers.ask(acceptanceDialog(verification), signal);
      if (chosen === 1) return submit(context, "/accept-tests");
      if (chosen === 3) return turns.send(refusal, false);
      if (chosen !== 2) return;
      turns.send("/diff", true);
    }
  }

  async function offerToSave(command: string): Promise<void> {
    saving = new AbortController();
    const options = [{ label: "For this session only" }, { label: "Save it for this folder" }];
    const chosen = await offers.ask(
      { title: `Keep \`${command}\` as the check?`, options, escape: "skip" },
      saving.signal,
    );
    if (chosen === 1) await submit(context, "/checks save");
  }

  function withdrawAcceptance(): void {
    acceptance?.withdraw.abort();
    acceptance = undefined;
  }

  function onFinalVerdict(verification: Verification): void {
    if (verification.tree === acceptance?.tree) return;
    withdrawAcceptance();
    if (VERDICTS[verification.verdict].acceptable) onQuestion(offerToAccept(verification));
  }

  return {
    async ask(choices, signal) {
      const answers: Record<string, string> = {};
      for (const { question, options } of choices) {
        const listed = options.map(({ label, description }) => ({ label, detail: description }));
        const chosen = await offers.ask({ title: question, options: listed, escape: "skip" }, signal);
        const answer = options[chosen ?? -1];
        if (!answer) return { allow: false };
        answers[question] = answer.label;
      }
      return { allow: true, answers };
    },
    async approve({ title: path, preview = "" }, signal) {
      const title = `Run the challenger's test ${path}, in a copy of the project?`;
      const body = (width: number) => patchLines(preview, width);
      const options = [{ label: "No" }, { label: "Yes" }];
      return { allow: (await offers.ask({ title, body, options, escape: "refuse" }, signal)) === 1 };
    },
    onEvent(event) {
      const state = topics.backgroundChecks.read(event);
      if (state) isChecking = state.running;
      // The question was about files that are now being checked again, have been put back, or have been accepted.
      const verdict = topics.verdict.read(event)?.verification.verdict;
      const isProven = verdict !== undefined && VERDICTS[verdict].proven;
      if (state?.running || isProven || topics.filesRestored.read(event)) withdrawAcceptance();
      const final = event.type === "terminal" ? event.verification : state?.final;
      if (final) onFinalVerdict(final);
      const command = topics.checkNamed.read(event)?.command;
      if (command) void offerToSave(command);
    },
    onInput: () => saving?.abort(),
    key(key) {
      if (offers.key(key)) return true;
      if (!isChecking || !matchesKey(key, "escape") || !isPromptIdle()) return false;
      session.command("/checks stop").catch((error) => feed.say(messageOf(error), "error"));
      return true;
    },
    render: offers.render,
    close: withdrawAcceptance,
  };
}

function acceptanceDialog(verification: Verification): Dialog {
  const { verdict, changed_tests = [], suspicions = [] } = verification;
  const isAboutTests = verdict === "tests_changed";
  const options = [
    { label: "Not now", detail: "/accept-tests does it later" },
    {
      label: isAboutTests ? "Accept them" : "Accept it",
      detail: `the work then counts as ${passingVerdict(verification)}`,
    },
    { label: "Show the diff first" },
    { label: "No, send the model back" },
  ];
  const subjects = [
    isAboutTests && `the changes to ${changed_tests.length === 1 ? changed_tests[0] : "the tests"}`,
    (!isAboutTests || suspicions.length > 0) && "the suspect code",
  ];
  return { title: `Accept ${subjects.filter(Boolean).join(", and ")}?`, options, escape: "leave them" };
}
