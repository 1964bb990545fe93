// The session's questions, as dialogs.

import { fieldLines } from "../../core/util/text.ts";
import type { Answer, Choice, Question } from "../../sdk/index.ts";
import { isPatch, patchLines } from "../render/diff.ts";
import { bold, dim, yellow } from "../render/style.ts";
import { hang, indent, revealed } from "../render/text.ts";
import type { Ui } from "../ui.ts";
import type { Option } from "./dialog.ts";

type Approval = Extract<Question, { kind: "approval" }>;

const MAX_INLINE_RULE_CHARS = 120;

const MODE_OPTIONS = {
  acceptEdits: { label: "Yes, and accept edits for this session", detail: "Shift-Tab", shortcut: "shift+tab" },
  auto: { label: "Yes, and switch to auto mode", detail: "edits, and commands in a sandbox, run unasked" },
} as const;

const escapeFor = (child: string | undefined) => (child ? "refuse" : "interrupt");

/** Resolves to undefined if the user gave no answer. */
export function askQuestion(ui: Ui, question: Question, signal: AbortSignal): Promise<Answer | undefined> {
  if (question.kind === "approval") return approve(ui, question, signal);
  if (question.kind === "plan") return approvePlan(ui, question.plan, signal);
  return choose(ui, question.choices, question.from, signal);
}

async function approve({ dialogs }: Ui, question: Approval, signal: AbortSignal) {
  const { from = "Gaffer", tool, rules = [] } = question;
  const saved = rules.join(", ");
  // Long rules go in the body, which may be taller than the window. The options must fit it.
  const isLong = saved.length > MAX_INLINE_RULE_CHARS || saved.includes("\n");
  const shownRules = isLong ? "the rules above" : saved;
  const always = saved ? [{ label: "Yes, always in this folder", detail: `saves ${shownRules}` }] : [];
  const forSession = saved ? [{ label: "Yes, for this session", detail: `allows ${shownRules}` }] : [];
  const refusal = { label: "No, and say why", placeholder: "The reason, or Enter for none" };
  const switchMode = question.mode && MODE_OPTIONS[question.mode];
  const mode = switchMode ? [switchMode] : [];
  // Fingers learn the digits. On every edit, 2 lasts for the session, 3 refuses, and only 4 saves a rule.
  let [second, last]: [Option[], Option[]] = [always, mode];
  if (question.mode === "acceptEdits") [second, last] = [mode, always];
  else if (question.effect === "write") [second, last] = [forSession, always];
  const options = [{ label: "Yes" }, ...second, refusal, ...last];
  const action = question.display?.action ?? `use ${tool}`;
  const body = (width: number) => [
    ...callInFull(question, width),
    ...(isLong ? hang("  ", revealed(`Rules: ${saved}`), width, dim) : []),
  ];
  const reply = await dialogs.ask(
    { title: `Let ${from} ${action}?`, body, options, escape: escapeFor(question.from) },
    signal,
  );
  if (!reply) return undefined;
  const chosen = options[reply.chosen[0] ?? 0];
  if (chosen === refusal) return { allow: false, reason: reply.text || undefined };
  if (chosen === switchMode) return { allow: true, switchMode: true };
  return chosen === forSession[0] ? { allow: true, forSession: true } : { allow: true, remember: chosen === always[0] };
}

function callInFull({ tool, input, title = "", preview, caution, display }: Approval, width: number): string[] {
  const head = (text: string) => hang(yellow("? "), `${bold(revealed(tool))} ${text}`, width);
  const why = caution ? hang(yellow("  ! "), revealed(caution), width) : [];
  if (preview && isPatch(preview)) {
    return [...head(revealed(title)), ...indent(patchLines(preview, width - 2)), ...why];
  }
  if (display?.isCommand && typeof input.command === "string") {
    const purpose = [input.description, input.run_in_background && "(in the background)"].filter(Boolean).join(" ");
    return [...head(dim(revealed(purpose))), ...hang(dim("  $ "), revealed(input.command), width), ...why];
  }

  return [
    ...head(""),
    ...[...fieldLines(input), ...(preview ? [preview] : [])].flatMap((line) => hang("  ", revealed(line), width)),
    ...why,
  ];
}

async function approvePlan({ screen, dialogs, prose }: Ui, plan: string, signal: AbortSignal) {
  screen.print((width) => ["", `${yellow("?")} ${bold("Plan")}`, ...prose(plan, width)]);
  const options = [
    { label: "Yes" },
    { label: "Yes, and accept its edits without asking" },
    { label: "No, keep planning", placeholder: "What should be different?" },
  ];
  const reply = await dialogs.ask({ title: "Carry out this plan?", options, escape: "interrupt" }, signal);
  return reply && { allow: reply.chosen[0] !== 2, remember: reply.chosen[0] === 1, reason: reply.text || undefined };
}

async function choose({ dialogs }: Ui, choices: readonly Choice[], from: string | undefined, signal: AbortSignal) {
  const answers: [string, string][] = [];
  for (const [at, { question, header, options: given, multiSelect }] of choices.entries()) {
    const options = [
      ...given.map(({ label, description }) => ({ label, detail: description })),
      { label: given.length > 0 ? "Something else" : "Type an answer", placeholder: "Your answer" },
    ];
    const about = [from && `${from} asks`, header, choices.length > 1 && `${at + 1} of ${choices.length}`];
    const title = about.some(Boolean) ? `${question} (${about.filter(Boolean).join(", ")})` : question;
    const reply = await dialogs.ask({ title, options, multiple: multiSelect, escape: escapeFor(from) }, signal);
    if (!reply) return undefined;
    const words = [...reply.chosen.map((index) => given[index]?.label), reply.text];
    answers.push([question, words.filter(Boolean).join(", ")]);
  }
  return { allow: true, answers: Object.fromEntries(answers) };
}
