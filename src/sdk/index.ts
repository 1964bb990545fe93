// The public API. A program written against it must keep working, so add to it deliberately.
// Gaffer's terminal and its front ends for editors and the Agent SDK use nothing else of the harness.

export type { Agent } from "../core/agent.ts";
export { type Command, type CommandInfo, parseCommand } from "../core/command.ts";
export { UsageError } from "../core/errors.ts";
export type { Denial, Event, Findings, Terminal } from "../core/event.ts";
export type { CloseReason, Extension, ExtensionFactory, Host, Identity, Prompt, Step } from "../core/extension.ts";
export { withoutWithdrawn } from "../core/log/conversation.ts";
export { type Entry, fold, type Log, type LogStore, memoryStore } from "../core/log/log.ts";
export { defineTopic, type Note, type Topic } from "../core/log/topic.ts";
export {
  type AssistantMessage,
  type Content,
  IMAGE_TYPES,
  type Message,
  textOf,
  type Usage,
} from "../core/model/message.ts";
export { type Model, ModelError, type ModelEvent, type ModelRequest } from "../core/model/model.ts";
export { noUsage, promptTokens, type Spending } from "../core/model/spending.ts";
export type { Ending, TerminalReason } from "../core/run/ending.ts";
export type { Inbox, InboxItem } from "../core/run/inbox.ts";
export type { Answer, Approver, Choice, Question } from "../core/run/question.ts";
export type { Session } from "../core/session.ts";
export type { Call, CallResult, PermissionDecision, Stage } from "../core/tools/call.ts";
export type { CallDescription } from "../core/tools/describe.ts";
export { mcpName } from "../core/tools/mcp-name.ts";
export type { PermissionMode } from "../core/tools/permission-mode.ts";
export {
  defineTool,
  type Effect,
  type Subject,
  type Tool,
  type ToolContext,
  type ToolDisplay,
  type ToolOutput,
} from "../core/tools/tool.ts";
export type {
  ChangedAssertion,
  CheckResult,
  FailedTest,
  Hunk,
  Suspicion,
  TestId,
  Verdict,
  Verification,
} from "../core/verification.ts";
export { type RewindPoint, rewindPoints } from "../features/checkpoints/points.ts";
export { ruleText, suggestionsOf } from "../features/hooks/permission-updates.ts";
export { hookProblems } from "../features/hooks/schema.ts";
export type { HookFunction, HookInput, HookOutput } from "../features/hooks/types.ts";
export type { ChildReport, Mail, WorkerStatus } from "../features/subagents/index.ts";
export type { Task } from "../features/tasks/task.ts";
export { version } from "../platform/program.ts";
export { mayCommandWrite } from "../platform/shell/may-write.ts";
export { readLogFile } from "../platform/state/log-file.ts";
export type { StoredSession } from "../platform/state/sessions.ts";
export { MissingKey } from "../providers/endpoints.ts";
export { takesEffort } from "../providers/family.ts";
export type { BackgroundCommand } from "../tools/shell/topics.ts";
export {
  assertionDetails,
  type Detail,
  describeTest,
  describeVerification,
  failureDetails,
  passingVerdict,
  remarksOn,
  summaryOf,
  VERDICTS,
  type VerdictTone,
} from "../verification/index.ts";
export { createSession } from "./create-session.ts";
export { type ListSessionsOptions, listSessions, listWorkspaces } from "./list-sessions.ts";
export type { SessionOptions } from "./options.ts";
export { type Brief, type BriefResult, type BriefsOptions, type BriefsOutcome, runBriefs } from "./run-briefs.ts";
export { topics } from "./topics.ts";
export type { Buffers } from "./workspace/buffers.ts";
export type { Attachment } from "./workspace/interactive.ts";
export { openWorkspace, type Workspace } from "./workspace/workspace.ts";
