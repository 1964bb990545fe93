export type { MockWire } from "./dialect.ts";
export { type MockOptions, type MockRequest, type MockServer, startMockServer } from "./mock-server.ts";
export type { Reply, Script } from "./script.ts";
export { type ScriptedModel, scriptedModel } from "./scripted-model.ts";
export type { MockReply } from "./send-reply.ts";
