// What the terminal needs beyond the public API. None of this is promised to the library's users.
export type { CallResult } from "../core/call.ts";
export { messageOf } from "../core/errors.ts";
export { fold } from "../core/log.ts";
export { textOf } from "../core/message.ts";
export { modeOf, type PermissionMode } from "../core/mode.ts";
export type { Choice } from "../core/question.ts";
export { addSpending, chargeOf, noUsage, promptTokens, type Spending } from "../core/spending.ts";
export { count, listOf, oneLine, printable } from "../core/text.ts";
export { withdrawalTopic, withoutWithdrawn } from "../core/view.ts";
export { filesChanged } from "../features/checkpoints/index.ts";
export { compactionTopic, contextUsageTopic } from "../features/context/index.ts";
export {
  directorTopic,
  type Mail,
  mailTopic,
  type Report,
  reportTopic,
  type WorkerStatus,
  workerTopic,
} from "../features/delegation/index.ts";
export { hookActivityTopic } from "../features/hooks/index.ts";
export { checkEnded, checkStarted, claimJudged, remarksOn, summaryOf } from "../features/verify/index.ts";
export { readLogFile } from "../platform/log-file.ts";
export { version } from "../platform/program.ts";
export { MissingKey } from "../providers/endpoints.ts";
export { type Folder, openFolder } from "./front-end/folder.ts";
export { openSeat, type Seat } from "./front-end/seat.ts";
export * from "./index.ts";
