import { withdrawalTopic } from "../core/log/conversation.ts";
import { rewindTopic } from "../core/log/rewind.ts";
import { modeTopic } from "../core/tools/permission-mode.ts";
import { filesChanged } from "../features/checkpoints/index.ts";
import { compactionTopic, contextUsageTopic } from "../features/context/index.ts";
import { backgroundChecks, checkNamed } from "../features/gate/index.ts";
import { hookActivityTopic } from "../features/hooks/index.ts";
import { mcpStatusTopic } from "../features/mcp/index.ts";
import { folderTopic } from "../features/permissions/rulebook.ts";
import { directorTopic, mailTopic, reportTopic, workerMessageTopic, workerTopic } from "../features/subagents/index.ts";
import { tasksTopic } from "../features/tasks/store.ts";
import { filesRestored } from "../platform/checkpoints/topics.ts";
import { effortChoice } from "../providers/effort.ts";
import { modelChoice } from "../providers/extension.ts";
import { backgroundCommandTopic } from "../tools/shell/topics.ts";
import { checkEnded, checkStarted, claimJudged } from "../verification/index.ts";
import { sessionNameTopic } from "./parts/commands.ts";

/** The notes of Gaffer's own features. `topics.tasks.read(event)` gives typed data, or undefined for any other event. */
export const topics = {
  checkStarted,
  checkEnded,
  /** With the option `backgroundChecks`: whether checks are running behind the conversation. */
  backgroundChecks,
  checkNamed,
  /** The gate's verdict on one claim. A run can have several. */
  verdict: claimJudged,
  filesChanged,
  filesRestored,
  /** The tasks that changed, each one whole. Keep the latest for each id, and hide those whose status is `deleted`. */
  tasks: tasksTopic,
  /** A command of the model's has gone to the background, or has ended there. */
  backgroundCommand: backgroundCommandTopic,
  /** Not logged. It comes after /rename, and as a session that has a name starts. */
  sessionName: sessionNameTopic,
  mode: modeTopic,
  /** The user added a working folder with /add-dir. */
  folderAdded: folderTopic,
  model: modelChoice,
  effort: effortChoice,
  contextUsage: contextUsageTopic,
  compaction: compactionTopic,
  promptWithdrawn: withdrawalTopic,
  /** The conversation has gone back. `withoutWithdrawn` gives the entries that are left of it. */
  rewind: rewindTopic,
  hook: hookActivityTopic,
  mcpStatus: mcpStatusTopic,
  /** Director mode begins or ends. */
  director: directorTopic,
  /** The whole status of a worker, subagent or teammate, whenever it changes. */
  worker: workerTopic,
  /** Each message of a child, as it is logged there. */
  workerMessage: workerMessageTopic,
  workerReport: reportTopic,
  mail: mailTopic,
};
