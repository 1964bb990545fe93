// Reads the user's start-up files once, in a shell of their own, and keeps what they define. It stays in memory.
import type { Readable } from "node:stream";
import { waitAtMost } from "../../../core/util/abort.ts";
import { wordList } from "../../../core/util/text.ts";
import type { ShellProgram } from "../../../platform/process/bash.ts";
import type { Environment, Processes } from "../../../platform/process/spawn.ts";
import { redactorFor, secretVariables } from "../../../platform/secrets/index.ts";
import { quoted } from "../../../platform/shell/quote.ts";
import { userHome } from "../../../platform/state/state.ts";
import { DIALECTS } from "./dialects.ts";
import { secretsInCode } from "./passwords.ts";

export interface Snapshot {
  functions: ReadonlySet<string>;
  /** What each alias stands for. */
  aliases: ReadonlyMap<string, string>;
  /** Defines them all again in the same kind of shell, with the variables that they may need. */
  script: string;
}

interface Definition {
  kind: string;
  name: string;
  value: string;
  code: string;
}

const TIMEOUT_MS = 10_000;
const END = "end\0\0\0\0";

/** While the files are read, these do nothing and fail. Each would put another program in the shell's place. */
const DISABLED = wordList("exec tmux screen zellij byobu");

/** The shell keeps these itself, or they would change how it runs our own code. */
const OWN_VARIABLE = new RegExp(
  "^(_|__name|__out|BASH.*|COMP_.*|DIRSTACK|EPOCH.*|E?UID|FUNCNAME|GROUPS|HIST.*|IFS|LINENO|(OLD)?PWD|OPT(ARG|ERR|IND)|" +
    "PIPESTATUS|POSIXLY_CORRECT|PPID|PS\\d|S?RANDOM|SECONDS|SHELLOPTS|SHLVL|TMOUT)$",
);

/**
 * `overlay` is what every command has laid over its environment. Undefined if there are no start-up files, or if they
 * gave nothing, which `warn` hears of.
 */
export async function takeSnapshot(
  shell: ShellProgram,
  processes: Processes,
  overlay: Environment,
  warn: (text: string) => void,
): Promise<Snapshot | undefined> {
  const reading = DIALECTS[shell.kind].readStartupFiles(processes.env);
  if (reading.length === 0) return undefined;
  const { output, inTime } = await runStartupFiles(shell, reading, processes, overlay);
  const isWhole = output.endsWith(END);
  if (!inTime || !isWhole) {
    const cause = inTime ? "ended the shell" : `took over ${TIMEOUT_MS / 1000} s`;
    const remedy = "Skip that part of them when GAFFER_READING_SHELL is set, or set GAFFER_USER_SHELL=0.";
    warn(`Your ${shell.kind} start-up files ${cause}, so commands may lack your functions and aliases. ${remedy}`);
  }
  return isWhole ? snapshotOf(definitionsIn(output), processes, overlay) : undefined;
}

/** The shell is interactive, since most start-up files return at once in any other. What they print is dropped. */
async function runStartupFiles(shell: ShellProgram, reading: string[], processes: Processes, overlay: Environment) {
  const { bare, moveOutput, printRecords } = DIALECTS[shell.kind];
  const script = [
    moveOutput,
    `__print() { builtin trap - EXIT; builtin unset HISTFILE; builtin unset -f ${DISABLED.join(" ")}`,
    `{ ${printRecords}\nbuiltin printf 'end\\0\\0\\0\\0'; } >&$__out; }`,
    ...DISABLED.map((name) => `function ${name} { return 1; }`),
    // A file that exits still gives what it has defined so far.
    "trap __print EXIT",
    // On one line, these are parsed before any alias exists.
    [...reading, "__print"].join("; "),
  ].join("\n");
  const child = processes.spawn({
    command: [shell.path, ...bare, "-i", "+m", "-c", script],
    // In a project, the files might load that project's settings.
    cwd: userHome(processes.env),
    // Many files also stop early on a dumb terminal.
    env: { ...overlay, TERM: "xterm", GAFFER_READING_SHELL: "1" },
    stdio: ["ignore", "ignore", "ignore", "pipe"],
  });
  let output = "";
  const pipe = (child.process.stdio[3] as Readable).setEncoding("utf8");
  const closed = new Promise((resolve) => pipe.on("data", (text) => (output += text)).once("close", resolve));
  const inTime = await waitAtMost(child.exited, TIMEOUT_MS);
  // This also ends what the files started, such as an ssh-agent.
  await child.stop();
  await waitAtMost(closed, 500);
  pipe.destroy();
  return { output, inTime };
}

function definitionsIn(output: string): Definition[] {
  const records = output.matchAll(/([^\0]*)\0([^\0]*)\0([^\0]*)\0([^\0]*)\0/g);
  return Array.from(records, ([, kind = "", name = "", value = "", code = ""]) => ({ kind, name, value, code }));
}

function snapshotOf(definitions: Definition[], { env, redactor }: Processes, overlay: Environment): Snapshot {
  const ofKind = (kind: string) => definitions.filter((one) => one.kind === kind);
  // A name that is in these maps with no value is one that commands must not have.
  const given = { ...env, ...overlay, GAFFER_READING_SHELL: undefined };
  const variables = ofKind("variable").filter(({ name }) => !(name in given) && !OWN_VARIABLE.test(name));
  const secret = secretVariables({ ...env, ...valuesOf(ofKind("variable")) });
  const functions = ofKind("function").filter(({ name }) => name !== "__print");
  const aliases = new Map(ofKind("alias").map(({ name, code }) => [name, expansionIn(code)]));

  const exported = ofKind("variable").filter(({ code }) => /^(export|(declare|typeset)( -\w+)* -\w*x)/.test(code));
  redactor.learnAll(redactorFor(valuesOf(exported)).known());
  // A result quotes an alias, and `set` or `declare -f` prints all of the script below.
  redactor.learnAll(secretsInCode("alias", [...aliases.values()]));
  const bodies = functions.map(({ code }) => code);
  // Functions are full of assignments such as `key=name`, whose words must stay readable in the project's files.
  redactor.learnAll(secretsInCode("function", bodies).filter(({ value }) => /\d/.test(value) && !/[$`(]/.test(value)));

  const script = [
    ...ofKind("options").map(({ code }) => code),
    // A value that the command has set wins.
    ...variables
      .filter(({ name }) => /^[A-Za-z_]\w*$/.test(name) && !secret.includes(name))
      .map(({ name, code }) => `[[ -n \${${name}+set} ]] || builtin eval ${quoted(code)}`),
    // Each by itself, so that one that cannot be read costs no other. Aliases are last: functions have them expanded.
    ...[...functions, ...ofKind("alias")].map(({ code }) => `builtin eval ${quoted(code)}`),
  ];
  return { functions: new Set(functions.map(({ name }) => name)), aliases, script: script.join("\n") };
}

function valuesOf(variables: Definition[]): Environment {
  return Object.fromEntries(variables.map(({ name, value }) => [name, value]));
}

/** `code` is a command such as `alias ll='ls -l'`. */
function expansionIn(code: string): string {
  return code.slice(code.indexOf("='") + 2, code.lastIndexOf("'")).replaceAll("'\\''", "'");
}
