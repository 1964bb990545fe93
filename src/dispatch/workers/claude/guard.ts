// A program of its own: the PreToolUse hook that holds Claude Code's file tools to the sandbox's limits.
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute } from "node:path";
import { messageOf } from "../../../core/errors.ts";
import { isInside } from "../../../platform/files/files.ts";
import { realPath } from "../../../platform/files/real-path.ts";
import { type AccessRule, accessAt } from "../../../platform/sandbox/policy/access-rules.ts";

interface Call {
  cwd: string;
  transcript_path: string;
  tool_name: string;
  tool_input: { file_path?: string; notebook_path?: string; path?: string };
}

function refusal(
  rules: AccessRule[],
  { cwd, transcript_path, tool_name: tool, tool_input: input }: Call,
): string | undefined {
  const named = (input.file_path ?? input.notebook_path ?? input.path ?? ".").replace(/^~(?=\/|$)/, homedir);
  const path = realPath(isAbsolute(named) ? named : `${cwd}/${named}`);
  // It keeps long results beside its transcript, and tells the model to read them there.
  const isOwnOutput = isInside(realPath(transcript_path.replace(/\.jsonl$/, "")), path);
  const access = isOwnOutput ? "read" : accessAt(rules, path);
  if (access === "none") return `The sandbox hides ${path}.`;
  if (tool === "Grep" && rules.some((rule) => rule.access === "none" && isInside(path, rule.path))) {
    return `The sandbox hides a part of ${path}. Search a narrower folder, or use the shell.`;
  }
  if (access === "write" || !/Write|Edit/.test(tool)) return undefined;
  return `${path} is read-only in the sandbox. Work in the workspace or a temporary folder.`;
}

function decide(): string | undefined {
  try {
    return refusal(JSON.parse(readFileSync(process.argv[2] ?? "", "utf8")), JSON.parse(readFileSync(0, "utf8")));
  } catch (error) {
    return `The sandbox could not check this call: ${messageOf(error)}`;
  }
}

const reason = decide();
if (reason) {
  process.stderr.write(reason);
  process.exitCode = 2;
}
