// What the front ends use.
export { type Mail, mailTopic } from "./mailbox.ts";
export { type ChildReport, reportTopic } from "./report.ts";
export { directorTopic, type WorkerStatus, workerMessageTopic, workerTopic } from "./topics.ts";
