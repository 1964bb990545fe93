// The logins to package registries, which a set-up gets only while no worker's file is in the worktree.
import { isFile } from "../../platform/files/files.ts";
import { textOf } from "../../platform/sandbox/credentials/clean-copy.ts";
import { registryFiles, registryVariables } from "../../platform/sandbox/credentials/registries.ts";
import { withoutSecretVariables } from "../../platform/sandbox/credentials/variables.ts";
import { NO_LOGIN, variableHints } from "../../platform/sandbox/hints/hints.ts";
import { NonRetryableError } from "./context.ts";
import type { IssueWorkspace } from "./worktree.ts";

const REMEDY =
  "A set-up gets no registry credentials when it runs on a worker's files. Have --setup only install, and build in " +
  "--check. Or give workers the credentials too, with dispatch.workerEnv or sandbox.readable.";

function withheldVariables({ context: { env, config }, path }: IssueWorkspace): string[] {
  const withheld = withoutSecretVariables(env, config);
  return registryVariables(env, [path, ...config.projectDirs]).filter((name) => Object.hasOwn(withheld, name));
}

export function withholdsLogins(workspace: IssueWorkspace): boolean {
  if (withheldVariables(workspace).length > 0) return true;
  if (workspace.context.sandbox === "off") return false;
  return registryFiles(workspace.context.env).some(({ path, clean }) => {
    const text = isFile(path) ? textOf(path) : undefined;
    return text !== undefined && clean?.(text).trim() !== text.trim();
  });
}

/** Takes the failure of a set-up that ran without the logins, and throws if it shows that one was needed. */
export function throwIfLoginIsNeeded(workspace: IssueWorkspace, failure: string): void {
  const namesVariable = variableHints(failure, withheldVariables(workspace)).length > 0;
  if (namesVariable || (NO_LOGIN.test(failure) && withholdsLogins(workspace)))
    throw new NonRetryableError(`${REMEDY}\n${failure}`);
}
