// What the front ends use. Whatever needs the MCP library loads it on first use.
export type { Guide } from "./oauth/sign-in.ts";
export { signInStore } from "./oauth/store.ts";
export { describeStatus, type McpServerStatus, mcpStatusTopic } from "./status.ts";

export const signIn: typeof import("./oauth/sign-in.ts").signIn = async (...args) =>
  (await import("./oauth/sign-in.ts")).signIn(...args);

export const signOut: typeof import("./oauth/sign-in.ts").signOut = async (...args) =>
  (await import("./oauth/sign-in.ts")).signOut(...args);

export const probeServer: typeof import("./probe.ts").probeServer = async (...args) =>
  (await import("./probe.ts")).probeServer(...args);
