// Each command's flags and help. Its code loads only when it runs.
import { Argument, Option } from "commander";
import { addBoardFlags, addEngineFlag, addWorkFlags } from "./dispatch/flags.ts";
import { amount, collect, nonEmpty, portNumber, wholeNumber } from "./flag-values.ts";
import type { Subcommand } from "./grammar.ts";
import { addSessionFlags } from "./session-flags.ts";

const JSON_FLAG = ["--json", "print one JSON document"] as const;

const collectEvenEmpty = (word: string, earlier: string[] = []) => [...earlier, word];

export const COMMANDS: Readonly<Record<string, Subcommand>> = {
  run: {
    summary: "do one task in a worktree of its own; the result is a branch",
    example: 'gaffer run "Fix the failing test" --check "npm test"',
    declare: (command) =>
      addWorkFlags(
        command
          .argument("<task...>", "what to do, or an issue's URL")
          .option("--label <name>", "take the issue only as a maintainer gave it this label", nonEmpty)
          .option(...JSON_FLAG),
      ),
    load: async () => (await import("./commands/run.ts")).runCommand,
  },
  dispatch: {
    summary: "do each ready issue of a board in a worktree of its own",
    example: "gaffer dispatch --board issues --once",
    declare: (command) =>
      addWorkFlags(addBoardFlags(command))
        .option("--once", "end when no issue is ready or running")
        .option("--dry-run", "list what would be taken, in order, and claim nothing")
        .option("--no-work", "with --engine temporal, only claim")
        .option(...JSON_FLAG),
    load: async () => (await import("./commands/dispatch.ts")).dispatchCommand,
  },
  worker: {
    summary: "join a fleet on Temporal, and work on its issues",
    example: "gaffer worker --concurrency 2",
    declare: (command) =>
      addWorkFlags(
        command
          .option("--concurrency <n>", "issues at once on this machine (4)", wholeNumber)
          .option(
            "--daily-budget-usd <amount>",
            "start nothing more once the fleet has spent this in a UTC day",
            amount,
          ),
      ),
    load: async () => (await import("./commands/worker.ts")).workerCommand,
  },
  status: {
    summary: "list the claimed issues and how each stands",
    example: "gaffer status --json",
    declare: (command) => addEngineFlag(command.argument("[id]", "one issue, in full")).option(...JSON_FLAG),
    load: async () => (await import("./commands/jobs.ts")).statusCommand,
  },
  retry: {
    summary: "take finished issues afresh, with maintainers' comments",
    example: "gaffer retry 42",
    declare: (command) =>
      addWorkFlags(
        command
          .argument("[ids...]", "as gaffer status shows them")
          .option("--failed", "every issue that ended as failed or error")
          .option(...JSON_FLAG),
      ),
    load: async () => (await import("./commands/retry.ts")).retryCommand,
  },
  cancel: {
    summary: "stop the work on an issue, and keep what is done",
    example: "gaffer cancel 42",
    declare: (command) => addEngineFlag(command.argument("<id>", "as gaffer status shows it")).option(...JSON_FLAG),
    load: async () => (await import("./commands/jobs.ts")).cancelCommand,
  },
  gc: {
    summary: "remove merged branches and the files that Gaffer no longer needs",
    example: "gaffer gc --dry-run",
    declare: (command) =>
      addEngineFlag(command)
        .option("--dry-run", "list what would go, and remove nothing")
        .option("--keep-days <n>", "how long left-out files outlast their merge, and snapshots their use (30)", amount)
        .option(...JSON_FLAG),
    load: async () => (await import("./commands/gc.ts")).gcCommand,
  },
  dashboard: {
    summary: "serve a page that shows the board, and what needs you",
    example: "gaffer dashboard --port 7070",
    declare: (command) =>
      addEngineFlag(command)
        .option("--port <n>", "on 127.0.0.1; without it, a free one", portNumber)
        .option("--key <file>", "also trust attestations by this public key; repeatable", collect)
        .option(...JSON_FLAG),
    load: async () => (await import("./commands/dashboard.ts")).dashboardCommand,
  },
  verify: {
    summary: "measure anyone's work against a base, or say whether it has a fresh attestation",
    example: "gaffer verify --base origin/main",
    declare: (command) =>
      command
        .argument("[rev]", "a revision; without it, the working tree")
        .option("--base <rev>", "run the whole gate on what has changed since this revision")
        .option("--allow-test-changes", "with --base, accept the verdict tests_changed")
        .option("--accept", "with --base, accept tests_changed and suspect, once you have looked")
        .option("--rerun", "run the project's checks now, and attest")
        .option("--check <cmd>", "a command that must be attested, or with --base or --rerun pass; repeatable", collect)
        .option("--trust", "with --base, --rerun or --hook, trust this folder's settings")
        .option("--key <key>", "also trust this public key, or the one in this file; repeatable", collect)
        .option("--keys-from <remote/branch>", "trust the keys that this branch lists (origin's default branch)")
        .option("--print-key", "print this machine's public key, for .gaffer/trusted-keys")
        .option("--hook", "act as a Stop hook of Claude Code")
        .option(...JSON_FLAG),
    load: async () => (await import("./commands/verify.ts")).verifyCommand,
  },
  ledger: {
    summary: "list a session's claims beside their evidence",
    example: "gaffer ledger 7b83456a",
    declare: (command) => command.argument("[session]", "its id; without it, the latest").option(...JSON_FLAG),
    load: async () => (await import("./commands/sessions.ts")).ledgerCommand,
  },
  sessions: {
    summary: "list this folder's sessions",
    example: "gaffer sessions --json",
    declare: (command) => command.option("--all", "include subagents and workers").option(...JSON_FLAG),
    load: async () => (await import("./commands/sessions.ts")).sessionsCommand,
  },
  acp: {
    summary: "serve an editor over the Agent Client Protocol, on stdin and stdout",
    example: "gaffer acp --model sonnet",
    declare: addSessionFlags,
    load: async () => (await import("./commands/acp.ts")).acpCommand,
  },
  doctor: {
    summary: "show what is loaded, from where, and every problem",
    example: "gaffer doctor --compare --worker claude",
    declare: (command) =>
      addSessionFlags(
        command
          .option("--compare", "set this folder's interactive session beside its unattended worker")
          .option("--worker <kind>", "with --compare: gaffer, claude, codex or a command")
          .option("--contract <skills>", "with --compare: the skills that the worker must use, or none")
          .option(...JSON_FLAG),
      ),
    load: async () => (await import("./commands/doctor.ts")).doctorCommand,
  },
  trust: {
    summary: "let a project's settings run hooks, servers and checks",
    example: "gaffer trust",
    declare: (command) =>
      command
        .argument("[folder]", "without it, this project")
        .option("--revoke", "take the trust back")
        .option(...JSON_FLAG),
    load: async () => (await import("./commands/trust.ts")).trustCommand,
  },
  mcp: {
    summary: "add, list and sign in to MCP servers",
    example: "gaffer mcp add --transport http docs https://example.com/mcp",
    // It has commands of its own, and so reads its arguments itself.
    declare: (command) => command.argument("[args...]").helpOption(false).allowUnknownOption().passThroughOptions(),
    ownGrammar: async () => (await import("./mcp/program.ts")).mcpGrammar(),
    load: async () => (await import("./mcp/program.ts")).mcpCommand,
  },
  completion: {
    summary: "print the script that lets your shell complete Gaffer's commands and flags",
    example: "source <(gaffer completion bash)",
    declare: (command) =>
      command
        .addArgument(new Argument("<shell>", "your shell").choices(["bash", "zsh", "fish"]))
        // The script passes each word of the line that is being typed.
        .addOption(new Option("--word <word>").argParser(collectEvenEmpty).hideHelp()),
    load: async () => (await import("./completion/index.ts")).completionCommand(COMMANDS),
  },
  demo: {
    summary: "take a tour, with no key needed",
    example: "gaffer demo --model sonnet",
    declare: (command) =>
      command
        .addArgument(new Argument("[tour]", "without it, board").choices(["board", "gate", "vibe"]))
        .option("--model <name>", "use a real model in place of the script")
        .addOption(new Option("--sandbox <mode>", "for a real model in the board tour").choices(["on", "off"])),
    load: async () => (await import("./commands/demo.ts")).demoCommand,
  },
};
