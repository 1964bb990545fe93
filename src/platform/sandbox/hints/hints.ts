// When a sandboxed program fails, says what it had no access to, and which setting would grant that.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { listOf, literalPattern, oneLine, tail } from "../../../core/util/text.ts";
import { realPath } from "../../files/real-path.ts";
import type { Child, Processes, Program } from "../../process/spawn.ts";
import { textOf } from "../credentials/clean-copy.ts";
import { agentVariables } from "../credentials/variables.ts";
import { type AccessRule, ruleAt } from "../policy/access-rules.ts";
import { hookScripts } from "../policy/own-files.ts";
import type { SandboxRequest } from "../request.ts";

/** What one program has no access to. */
export interface Withheld {
  /** Sorted by precedence. Empty if there is no sandbox. */
  rules: readonly AccessRule[];
  variables: readonly string[];
  offline: boolean;
}

const KEPT_CHARS = 32_000;
const MAX_LINE_CHARS = 1000;
const MAX_HINTS = 3;

const READ_ONLY = /read-only file system|EROFS|resource busy|EBUSY/i;
const FORBIDDEN = /permission denied|operation not permitted|EACCES|EPERM/i;
const MISSING = /no such file|ENOENT|directory nonexistent|cannot find module|not found/i;
const NO_NETWORK = /network is unreachable|ENETUNREACH|EAI_AGAIN|ENOTFOUND|resolve host|name resolution|ECONNREFUSED/i;
export const NO_LOGIN =
  /\bE40[13]\b|ENEEDAUTH|\b40[13] (Unauthorized|Forbidden|Client Error)|status code:? 40[13]|HTTP error 40[13]/i;
const NO_REGISTRY = /git|\.(ba|z)sh|profile$|(settings(\.local)?|\.mcp)\.json$/;

/** Reads along with a program's output, if that goes to pipes, and reports each hint. */
function watchForFailure(
  child: Child,
  program: Program,
  withheld: Withheld,
  report: (hints: string[], code: number | undefined) => void,
): void {
  const { stdout, stderr } = child.process;
  if (!stdout || !stderr) return;
  let output = "";
  const keep = (chunk: Buffer | string) => {
    output = tail(output + chunk.toString(), KEPT_CHARS);
  };
  stdout.on("data", keep);
  // A program may write one error in several pieces, as cat does.
  let openLine = "";
  stderr.on("data", (chunk: Buffer | string) => {
    keep(chunk);
    // Reported at once, because a hook may ignore the error and succeed, and a server never exits.
    const text = openLine + chunk.toString();
    openLine = tail(text.slice(text.lastIndexOf("\n") + 1), MAX_LINE_CHARS);
    if (READ_ONLY.test(text) || FORBIDDEN.test(text)) report(pathHints(text, program.cwd, withheld.rules), undefined);
  });
  child.process.once("close", (code) => {
    if (code) report(hintsFor(output, program, withheld), code);
  });
}

export function hintsFor(output: string, program: Pick<Program, "command" | "cwd">, withheld: Withheld): string[] {
  const { rules, variables, offline } = withheld;
  const logins = rules.filter(({ path, standIn }) => standIn && !NO_REGISTRY.test(path)).map(({ path }) => path);
  return [
    ...pathHints(output, program.cwd, rules),
    ...variableHints(`${[program.command].flat().join(" ")}\n${output}`, variables),
    ...(offline && NO_NETWORK.test(output) ? ["It has no network. Set sandbox.network to true."] : []),
    ...(logins.length > 0 && NO_LOGIN.test(output)
      ? [`The sandbox takes the logins out of ${listOf(logins)}. To allow one, add its file to sandbox.readable.`]
      : []),
  ];
}

/** A hint about those of the withheld variables that the text mentions. */
export function variableHints(text: string, variables: readonly string[]): string[] {
  const named = variables.filter((name) => new RegExp(`\\b${literalPattern(name)}\\b`).test(text));
  return named.length > 0 ? [`Unattended work does not get ${listOf(named)}, unless named in dispatch.workerEnv.`] : [];
}

function pathHints(output: string, cwd: string, rules: readonly AccessRule[]): string[] {
  const hints = new Set<string>();
  for (const line of rules.length > 0 ? output.split("\n") : []) {
    if (hints.size === MAX_HINTS) break;
    const isError = line.length <= MAX_LINE_CHARS && [READ_ONLY, FORBIDDEN, MISSING].some((one) => one.test(line));
    const named = isError ? pathIn(line) : undefined;
    const hint = named && hintAt(realPath(resolve(cwd, named)), line, rules);
    if (hint) hints.add(hint);
  }
  return [...hints];
}

/** Programs quote the path, or put it before the error's own words. */
function pathIn(line: string): string | undefined {
  const quoted = [...line.matchAll(/(?<!\w)['"‘]([^'"’]+)['"’]/g)].at(-1)?.[1];
  if (quoted) return quoted;
  const parts = line.split(": ");
  const error = parts.findLastIndex((part) => [READ_ONLY, FORBIDDEN, MISSING].some((one) => one.test(part)));
  const before = parts[error - 1];
  return before && (/(?:^| )(\/.*)/.exec(before)?.[1] ?? before.split(" ").at(-1));
}

function hintAt(path: string, line: string, rules: readonly AccessRule[]): string | undefined {
  const rule = ruleAt(rules, path);
  const because = rule?.source ? `, because of ${rule.source}` : "";
  if (rule?.access === "none" && existsSync(rule.path) && (existsSync(path) || READ_ONLY.test(line))) {
    const way = READ_ONLY.test(line) ? `add ${path} to sandbox.writable` : `add ${path} to sandbox.readable`;
    return `The sandbox hides ${path}${because}.${rule.fixed ? "" : ` To open it, ${way}.`}`;
  }
  // Linux reports a read-only mount as EROFS, so there "permission denied" is not the sandbox's doing.
  const isRefusal = READ_ONLY.test(line) || (process.platform === "darwin" && FORBIDDEN.test(line));
  if (rule?.access === "write" || !isRefusal) return undefined;
  if (rule?.source) return `${path} is read-only in the sandbox${because}.`;
  const create = existsSync(path) ? "" : "create it and ";
  return `${path} is read-only in the sandbox. To open it, ${create}add it to sandbox.writable.`;
}

/** Names a program in a message. */
function nameOf(command: Program["command"]): string {
  const words = [command].flat();
  const script = words.at(-2) === "-c" ? words.slice(-1) : words;
  return `\`${oneLine(script.join(" "), 100)}\``;
}

// Decides when the user is shown a hint. Each is shown once.

/** A hook that exits with this refuses something, and has not failed. */
const REFUSAL = 2;
const OF_FILES = "It ran in the sandbox. If it needs more files, see sandbox.readable and sandbox.writable.";

/** `variables` are those that `dispatch.workerEnv` could give back. */
export async function createAdviser(
  request: SandboxRequest,
  { env, redactor }: Processes,
  variables: readonly string[],
) {
  const { config, cwd, warn, onHint } = request;
  const unusual = variables.filter((name) => !agentVariables(config).includes(name));
  const ofVariables =
    unusual.length > 0 ? [`It ran without ${listOf(unusual)}. If it needs one, name it in dispatch.workerEnv.`] : [];
  const unreadScripts = variables.length > 0 ? await hookScripts(config, cwd, env) : [];
  const told = new Set<string>();

  function tell(subject: string, hints: readonly string[], say = onHint ?? warn): void {
    for (const hint of hints.filter((one) => !told.has(one))) {
      told.add(hint);
      say(`${subject}: ${hint}`);
    }
  }
  const subjectOf = ({ command }: Program) => nameOf(redactor.redact(command));

  return {
    /**
     * Warns before a hook or server starts, as it may silently do nothing without its key. `own` are the variables that
     * were removed from its own settings.
     */
    checkVariables(program: Program, own: readonly string[]) {
      const text = [program.command, own].flat().join(" ");
      tell(subjectOf(program), variableHints(text, [...new Set([...variables, ...own])]));
      for (const path of unreadScripts.splice(0)) tell(path, variableHints(textOf(path) ?? "", variables));
    },
    watch(child: Child, program: Program, rules: readonly AccessRule[], isHookOrServer: boolean) {
      const isConfined = rules.length > 0;
      const offline = isConfined && config.settings.sandbox?.network === false;
      watchForFailure(child, program, { rules, variables, offline }, (hints, code) => {
        const subject = subjectOf(program);
        if (hints.length > 0 || code === undefined) tell(subject, hints);
        else if (isHookOrServer && code !== REFUSAL) tell(subject, [...ofVariables, ...(isConfined ? [OF_FILES] : [])]);
        // Most checks fail for other reasons, so this guess is a warning and is not added to the check's result.
        else if (onHint) tell(subject, ofVariables, warn);
      });
    },
  };
}
