import * as z from "zod";
import type { Command } from "../../core/command.ts";
import { defineTool, type Tool } from "../../core/tools/tool.ts";
import { isReadOnly } from "../../platform/shell/index.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { DEFAULT_OUTPUT_BYTES, shellSettings } from "./settings.ts";
import type { Shell } from "./shell.ts";
import { trackWorkingDirectory } from "./working-directory.ts";

/** For the exit code and the notes around a command's output. */
const ROOM_FOR_NOTES = 2000;

export function shellTools(dependencies: ToolDependencies) {
  const settings = shellSettings(dependencies.sandboxed.env, dependencies.cwd);
  const { keepsFolder, maxOutputBytes } = settings;
  const maxChars = maxOutputBytes > DEFAULT_OUTPUT_BYTES ? maxOutputBytes + ROOM_FOR_NOTES : undefined;
  const folder = trackWorkingDirectory(dependencies, keepsFolder);
  let opened: Promise<Shell> | undefined;
  const shell = () =>
    (opened ??= import("./shell.ts").then(({ openShell }) => openShell(dependencies, folder, settings)));

  const bash = defineTool({
    name: "Bash",
    display: { action: "run this command", isCommand: true, output: "end" },
    description:
      "Runs a bash command, and returns its output and exit code. " +
      (keepsFolder ? "The working folder persists; variables do not. " : "No working folder or variable persists. ") +
      "There is no terminal and no input, so use non-interactive flags. Long output keeps its head and tail. " +
      "Use Read, Edit, Glob and Grep for files. For servers and long jobs set run_in_background, not `&`.",
    schema: z.object({
      command: z
        .string()
        .refine((command) => command.trim() !== "", "The command is empty")
        .refine((command) => !command.includes("\0"), "A command cannot contain a NUL character"),
      timeout: z.number().positive().optional().describe(`Milliseconds; ${settings.defaultTimeoutMs} by default`),
      description: z.string().optional().describe("What it does, in a few words, for the user"),
      run_in_background: z.boolean().optional(),
    }),
    effect: {
      of: ({ command, run_in_background }) =>
        !run_in_background && !mayChangeFolder(command) && isReadOnly(command) ? "read" : "execute",
    },
    maxChars,
    subject: ({ command }) => ({ command, cwd: folder.current() }),
    run: async (input, context) => (await shell()).run(input, context),
  });

  const task_id = z.string().min(1);
  const taskOutput = defineTool({
    name: "TaskOutput",
    display: { output: "start" },
    description: "Returns the state of a background command or agent, and its output since you last asked.",
    schema: z.object({
      task_id,
      block: z.boolean().default(true).describe("Wait for it to end"),
      timeout: z.number().min(0).default(30_000).describe("Longest wait, in milliseconds"),
    }),
    effect: "read",
    maxChars,
    deferred: true,
    async run({ task_id, block, timeout }, { signal }) {
      const wait = [task_id, block ? timeout : 0, signal] as const;
      return (await dependencies.services.children?.output(...wait)) ?? (await shell()).tasks.output(...wait);
    },
  });

  const taskStop = defineTool({
    name: "TaskStop",
    description: "Ends a background command, subagent or teammate, and all that it started.",
    schema: z.object({ task_id }),
    effect: "session",
    deferred: true,
    run: async ({ task_id }) =>
      (await dependencies.services.children?.stop(task_id)) ?? (await shell()).tasks.stop(task_id),
  });

  const bashes: Command = {
    name: "bashes",
    description: "List the background commands, read one, or stop one",
    argumentHint: "[<id>|stop <id>|detach]",
    instant: true,
    run: async (args) => (await import("./bashes.ts")).bashes(await shell(), args),
  };

  const tools: Tool[] = [bash, taskOutput, taskStop];
  return {
    tools,
    commands: [bashes],
    afterRewind: async () => (await opened)?.tasks.afterRewind(),
    close: async () => (await opened)?.close(),
  };
}

/** Such a command runs alone, since the calls after it must be checked and run in the new folder. */
function mayChangeFolder(command: string): boolean {
  return /\b(cd|pushd|popd)\b/.test(command.replace(/\\\n|["'\\]/g, ""));
}
