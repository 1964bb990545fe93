import type { Extension } from "../../../core/extension.ts";
import { isInside } from "../../../platform/files/files.ts";
import { realPath } from "../../../platform/files/real-path.ts";
import type { Environment } from "../../../platform/process/spawn.ts";
import type { Redactor } from "../../../platform/secrets/index.ts";
import { learnSignIns, signInFolder } from "./store.ts";

/** Keeps the user's sign-ins from the model, also in a session with no sandbox and no server. */
export function signInGuard(env: Environment, redactor: Redactor): Extension {
  const learn = () => learnSignIns(env, redactor);
  return {
    name: "mcp sign-ins",
    onStart: learn,
    // Another process may have renewed a token since, and this call may print it.
    beforeRun: learn,
    judge({ subject }) {
      if (!subject || !("path" in subject)) return undefined;
      if (!isInside(realPath(signInFolder(env)), realPath(subject.path))) return undefined;
      return { decision: "deny", reason: `${subject.path} holds the user's sign-ins to MCP servers.` };
    },
  };
}
