// Questions for the user. Some editors show only a request's title, and label each option by its kind.
// So a title says all that is asked, and no two options of a request have the same kind.
import type {
  CreateElicitationRequest,
  ElicitationPropertySchema,
  PermissionOptionKind,
  RequestPermissionRequest,
  ToolCall,
  ToolCallContent,
} from "@agentclientprotocol/sdk";
import { fieldLines, withHiddenShown } from "../core/util/text.ts";
import type { Answer, Choice, Question, Workspace } from "../sdk/index.ts";
import { diffOfPatch, markdownContent, titleOf, toolCallOf } from "./calls.ts";
import { type Editor, until } from "./editor.ts";
import { codeBlock, codeSpan, prose } from "./markdown.ts";
import type { OpenCalls } from "./open-calls.ts";

export type Questions = ReturnType<typeof createQuestions>;
type Approval = Extract<Question, { kind: "approval" }>;
/** The name of each option. */
type Options = Partial<Record<PermissionOptionKind, string>>;
type Asked = Omit<ToolCall, "toolCallId">;

const REFUSAL = /^(Cancel|Decline|No)$/;
const NEEDS_FORM =
  "An answer in your own words needs a form, and this editor offers none. Gaffer's terminal takes one.";

const textBlock = (text: string) => markdownContent(codeBlock(withHiddenShown(text)));

/** Each function resolves to undefined if the user gave no answer. */
export function createQuestions(editor: Editor, calls: OpenCalls) {
  const { client, sessionId } = editor;

  function request(toolCall: ToolCall, names: Options, signal: AbortSignal) {
    const kinds = (Object.keys(names) as PermissionOptionKind[]).filter((kind) => names[kind]);
    const options = kinds.map((kind) => ({ kind, optionId: kind, name: names[kind] ?? "" }));
    return editor.oneQuestionAtATime(async () => {
      const params: RequestPermissionRequest = { sessionId, toolCall, options };
      const { outcome } = await client.request("session/request_permission", params, until(signal));
      return outcome.outcome === "selected" ? kinds.find((kind) => kind === outcome.optionId) : undefined;
    }, signal);
  }

  /** The protocol asks only about calls, so any other question gets a call of its own. */
  async function pick(asked: Asked, names: Options, signal: AbortSignal) {
    const call: ToolCall = { kind: "other", ...asked, toolCallId: crypto.randomUUID(), status: "pending" };
    calls.show(call);
    let chosen: PermissionOptionKind | undefined;
    try {
      chosen = await request(call, names, signal);
      return chosen;
    } finally {
      const status = chosen?.startsWith("allow") ? "completed" : "failed";
      if (calls.isOpen(call.toolCallId)) calls.show({ ...call, status });
    }
  }

  async function approve(question: Approval, signal: AbortSignal): Promise<Answer | undefined> {
    const { callId: id, tool: name, input, from, title = "", paths = [], rules = [], caution } = question;
    const call = toolCallOf(editor, { ...question, id, name, input, title, paths });
    const asked: ToolCall = {
      ...call,
      title: `${from ? `For ${codeSpan(from)}, ` : ""}${titleOf(name, withHiddenShown(title))}`,
      content: [...previewOf(question), ...(caution ? [markdownContent(prose(withHiddenShown(caution)))] : [])],
    };
    const names = {
      allow_once: "Yes",
      allow_always: rules.length > 0 ? `Always allow ${withHiddenShown(rules.join(", "))} in this folder` : undefined,
      reject_once: "No",
    };
    // A child's call and the gate's wish to run a check are not among the calls that the editor knows.
    const chosen = await (!from && calls.isOpen(id) ? request : pick)(asked, names, signal);
    return chosen && { allow: chosen !== "reject_once", remember: chosen === "allow_always" };
  }

  function previewOf({ input, paths: [path] = [], preview }: Approval): ToolCallContent[] {
    const diff = path && preview && diffOfPatch(editor.pathOf(path), withHiddenShown(preview.replaceAll("\r\n", "\n")));
    return [diff || textBlock([...fieldLines(input), preview ?? ""].join("\n"))];
  }

  async function approvePlan(plan: string, signal: AbortSignal): Promise<Answer | undefined> {
    editor.say(plan);
    const names = {
      allow_once: "Yes",
      allow_always: "Yes, and accept its edits without asking",
      reject_once: "No, keep planning",
    };
    const chosen = await pick({ title: "Carry out this plan?", kind: "switch_mode" }, names, signal);
    return chosen && { allow: chosen !== "reject_once", remember: chosen === "allow_always" };
  }

  async function choose(choices: readonly Choice[], from: string | undefined, signal: AbortSignal) {
    const ask = editor.capabilities.elicitation?.form ? chooseInForm : chooseByYesOrNo;
    const answers: [string, string][] = [];
    for (const choice of choices) {
      const words = await ask({ ...choice, question: `${from ? `${from} asks: ` : ""}${choice.question}` }, signal);
      if (!words) return undefined;
      if (words.length === 0) return { allow: false, reason: "They chose none of the options." };
      answers.push([choice.question, words.join(", ")]);
    }
    return { allow: true, answers: Object.fromEntries(answers) };
  }

  function chooseInForm({ question, header, options, multiSelect }: Choice, signal: AbortSignal) {
    const titled = options.map(({ label, description }) => ({ const: label, title: label, description }));
    const title = header ?? "Answer";
    const chosen: ElicitationPropertySchema = multiSelect
      ? { type: "array", title, items: { anyOf: titled } }
      : { type: "string", title, oneOf: titled };
    const other: ElicitationPropertySchema = { type: "string", title: "Your own answer" };
    const requestedSchema = { type: "object" as const, properties: { ...(titled.length > 0 && { chosen }), other } };
    return editor.oneQuestionAtATime(async () => {
      const params: CreateElicitationRequest = { sessionId, mode: "form", message: question, requestedSchema };
      const response = await client.request("elicitation/create", params, until(signal));
      if (response.action === "decline") return [];
      if (response.action !== "accept") return undefined;
      const content = (response.content ?? {}) as Record<string, unknown>;
      return [content.chosen, content.other]
        .flat()
        .filter((word): word is string => typeof word === "string" && !!word);
    }, signal);
  }

  /** For an editor without forms: the options are offered one by one. */
  async function chooseByYesOrNo({ question, options, multiSelect }: Choice, signal: AbortSignal) {
    const lines = options.map(({ label, description }) => (description ? `${label}: ${description}` : label));
    const asked = prose(question.replace(/\s+/g, " "));
    // An editor may show each option as "Allow", so a closing refusal is the no to the option before it.
    const refusal = multiSelect ? undefined : options.slice(1).at(-1)?.label.match(REFUSAL)?.[0];
    const offered = refusal ? options.slice(0, -1) : options;
    const labels: string[] = [];
    for (const [at, { label }] of offered.entries()) {
      const otherwise = at === offered.length - 1 ? refusal : undefined;
      const place = offered.length > 1 ? `Option ${at + 1} of ${offered.length}: ` : "";
      const title = `${asked} ${place}${codeSpan(label)}${otherwise ? `, or else ${codeSpan(otherwise)}` : ""}`;
      const names = { allow_once: label, reject_once: otherwise ?? "Not this one" };
      const chosen = await pick({ title, content: [textBlock(lines.join("\n"))] }, names, signal);
      if (!chosen) return undefined;
      if (chosen === "allow_once") labels.push(label);
      else if (otherwise) labels.push(otherwise);
      if (labels.length > 0 && !multiSelect) break;
    }
    if (labels.length === 0) editor.say(`This question got no answer: ${asked}\n\n${NEEDS_FORM}`);
    return labels;
  }

  return {
    pick,
    ask(question: Question, signal: AbortSignal): Promise<Answer | undefined> {
      if (question.kind === "approval") return approve(question, signal);
      if (question.kind === "plan") return approvePlan(question.plan, signal);
      return choose(question.choices, question.from, signal);
    },
    async askAboutCheck(command: string, signal: AbortSignal) {
      const title = `Run this project's check, ${codeSpan(withHiddenShown(command))}, after each change?`;
      const chosen = await pick({ title }, { allow_always: "Yes", reject_once: "No, only on /verify" }, signal);
      return chosen && (chosen === "allow_always" ? "auto" : "manual");
    },
    askTrust({ trustRoot, withheld, shortPath }: Workspace, signal: AbortSignal) {
      const title = `Trust ${codeSpan(shortPath(trustRoot))}? Its settings may then run commands and loosen permissions.`;
      const settings = withheld.map(({ path, what }) => `${shortPath(path)}: ${what}`);
      const content = [textBlock(settings.join("\n") || "It has no such settings today, but a pull can bring some.")];
      const names = {
        allow_always: "Yes, with all below it",
        reject_once: "Not now",
        reject_always: "No, and do not ask again",
      };
      return pick({ title, content }, names, signal);
    },
  };
}
