// The public API. A program written against it must keep working, so add to it deliberately.
export type { Agent } from "../core/agent.ts";
export { UsageError } from "../core/errors.ts";
export type { Event, Terminal } from "../core/event.ts";
export type { Extension, ExtensionFactory, Host } from "../core/extension.ts";
export { type Entry, type LogStore, memoryStore } from "../core/log/log.ts";
export { type Model, ModelError, type ModelEvent, type ModelRequest } from "../core/model/model.ts";
export type { Answer, Approver, Question } from "../core/run/question.ts";
export type { Session } from "../core/session.ts";
export { defineTool, type Tool } from "../core/tools/tool.ts";
export type { Verdict, Verification } from "../core/verification.ts";
export type { HookFunction, HookInput, HookOutput } from "../features/hooks/types.ts";
export { createSession } from "./create-session.ts";
export type { SessionOptions } from "./options.ts";
export { type Brief, type BriefResult, type BriefsOptions, type BriefsOutcome, runBriefs } from "./run-briefs.ts";
