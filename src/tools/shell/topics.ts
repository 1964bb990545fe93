import { defineTopic } from "../../core/log/topic.ts";

export interface BackgroundCommand {
  id: string;
  command: string;
  /** In milliseconds since 1970. */
  startedAt: number;
  /** How it ended, in words that follow its name, such as "timed out". Absent while it runs. */
  ending?: string;
}

/** Sent and not logged, since no command outlives its session. */
export const backgroundCommandTopic = defineTopic<BackgroundCommand>("background-command");
