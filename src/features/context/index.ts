export { contextExtension } from "./extension.ts";
export { compactionTopic, contextUsageTopic } from "./topics.ts";
export type { ContextStrategy } from "./types.ts";
