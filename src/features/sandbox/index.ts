import type { Extension } from "../../core/extension.ts";
import type { Call, PermissionDecision } from "../../core/tools/call.ts";
import type { Sandbox } from "../../platform/sandbox/index.ts";

const IN_SANDBOX =
  "You work in a sandbox, and must not try to get round it: only the workspace, temporary folders and package caches are writable, and credentials are hidden.";

/** Holds the tools that act from within the harness to the limits that commands have, in every permission mode. */
export function sandboxGuard(sandbox: () => Sandbox, network: boolean): Extension {
  function judge({ tool, subject, effect }: Call): PermissionDecision | undefined {
    const goesOnline = tool.usesNetwork || (subject && "url" in subject);
    if (goesOnline && !network) return refuse("The sandbox has no network (sandbox.network).");
    if (!subject || !("path" in subject)) return undefined;
    const access = sandbox().accessTo(subject.path);
    if (access === "none") return refuse(`The sandbox hides ${subject.path}.`);
    if (access === "write" || effect !== "write") return undefined;
    return refuse(`${subject.path} is read-only in the sandbox. Work in the workspace or a temporary folder.`);
  }

  const offline = network ? "" : " There is no network.";
  return {
    name: "sandbox",
    system: () => (sandbox().backend ? IN_SANDBOX + offline : undefined),
    judge,
  };
}

const refuse = (reason: string): PermissionDecision => ({ decision: "deny", reason });
