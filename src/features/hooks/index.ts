// What the front ends and the dispatcher use.
export { readHooks } from "./schema.ts";
export { type HookActivity, hookActivityTopic } from "./topics.ts";
