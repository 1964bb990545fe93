// What runs before each command: the user's CLAUDE_ENV_FILE, and then what hooks wrote to theirs.
import { readFileSync } from "node:fs";
import { isFile, readText } from "../../platform/files/files.ts";
import { secretsInScript } from "../../platform/secrets/redactor.ts";
import { quoted, unsetCommands } from "../../platform/shell/quote.ts";
import type { ToolDependencies } from "../dependencies.ts";

export function envScript(dependencies: ToolDependencies, userFile: string | undefined, warn: Warn): string {
  const ofHooks = dependencies.state.path("session", "env.sh");
  dependencies.sandboxed.redactor.learnFile(ofHooks);
  return [...(userFile ? sourcing(userFile, dependencies, warn) : []), readText(ofHooks) ?? ""].join("\n");
}

type Warn = (text: string) => void;

/** The shell reads the file itself, so the sandbox's limits hold, and the script can find the files beside it. */
function sourcing(path: string, { sandboxed }: ToolDependencies, warn: Warn): string[] {
  if (!isFile(path)) {
    warn(`CLAUDE_ENV_FILE names ${path}, which is not a file. Commands run without it.`);
    return [];
  }
  const text = readFileSync(path, "utf8");
  if (/^\uFEFF|\r\n/.test(text)) {
    throw new Error(`Not run: bash cannot read CLAUDE_ENV_FILE. Save ${path} with LF line ends and no BOM.`);
  }
  sandboxed.redactor.learnAll(secretsInScript(text));
  const withheld = Object.keys(sandboxed.env).filter((name) => sandboxed.env[name] === undefined);
  return [`builtin source ${quoted(path)}`, ...unsetCommands(withheld)];
}
