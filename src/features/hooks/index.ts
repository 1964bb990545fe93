// What the front ends and the dispatcher use.
export { ruleText, suggestionsOf } from "./permission-updates.ts";
export { readHooks } from "./schema.ts";
export { type HookActivity, hookActivityTopic } from "./topics.ts";
