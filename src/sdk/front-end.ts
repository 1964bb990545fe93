// What the terminal needs beyond the public API. None of this is promised to the library's users.

export { messageOf } from "../core/errors.ts";
export { withdrawalTopic, withoutWithdrawn } from "../core/log/conversation.ts";
export { fold } from "../core/log/log.ts";
export { textOf } from "../core/model/message.ts";
export { addSpending, chargeOf, noUsage, promptTokens, type Spending } from "../core/model/spending.ts";
export type { Choice } from "../core/run/question.ts";
export type { CallResult } from "../core/tools/call.ts";
export { modeOf, type PermissionMode } from "../core/tools/permission-mode.ts";
export { count, listOf, oneLine, printable } from "../core/util/text.ts";
export { filesChanged } from "../features/checkpoints/index.ts";
export { compactionTopic, contextUsageTopic } from "../features/context/index.ts";
export { checkEnded, checkStarted, claimJudged, remarksOn, summaryOf } from "../features/gate/index.ts";
export { hookActivityTopic } from "../features/hooks/index.ts";
export {
  type ChildReport,
  directorTopic,
  type Mail,
  mailTopic,
  reportTopic,
  type WorkerStatus,
  workerTopic,
} from "../features/subagents/index.ts";
export { readLogFile } from "../platform/log-file.ts";
export { version } from "../platform/program.ts";
export { MissingKey } from "../providers/endpoints.ts";
export { type InteractiveSession, openInteractiveSession } from "./front-end/interactive-session.ts";
export { openWorkspace, type Workspace } from "./front-end/workspace.ts";
export * from "./index.ts";
