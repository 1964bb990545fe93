// Finds the shell code that a command runs, as in `sh -c`, `eval` and `git rebase --exec`.
import { readArguments } from "./options.ts";
import { literal, type Word } from "./words.ts";
import { gitArguments, programOf } from "./wrappers.ts";

const SHELLS = /^((r?ba|da|a|z|m?k|t?c)?sh|fish)$/;
const STANDARD_INPUT = /^-$|(^|\/)(stdin|fd\/\d+)$/;
const INTERPRETERS = /^(python[\d.]*|node|deno|bun|ruby|perl|php|[gm]?awk)$/;
/** Variables and git settings whose value is a command. */
export const HOLDS_COMMAND = /(pager|editor|visual|ssh_?command|external_diff|diff\.external|fsmonitor)$/i;

const isShell = (words: readonly Word[]): boolean => SHELLS.test(programOf(words));
export const isInterpreter = (words: readonly Word[]): boolean => INTERPRETERS.test(programOf(words));

/** Where a shell, or `source`, gets its script: from an argument's text, a file, or its standard input. */
export function scriptSource(words: Word[]): { from: "text" | "file" | "input"; word?: Word } | undefined {
  const isSource = /^(source|\.)$/.test(words[0]?.text ?? "");
  if (!isSource && !isShell(words)) return undefined;
  // A shell turns an option off with + in place of -.
  const args = words.slice(1).map((word) => (/^\+\w+$/.test(word.text) ? literal(`-${word.text.slice(1)}`) : word));
  const given = readArguments(args, { letters: "oO", names: "rcfile init-file" }, true);
  const [word] = given.operands;
  if (given.has("-c")) return { from: "text", word };
  if (given.has("-n", "--version", "--help")) return undefined;
  return !word || given.has("-s") || STANDARD_INPUT.test(word.text) ? { from: "input" } : { from: "file", word };
}

/** The arguments that this command runs as shell code. */
export function scriptsIn(words: Word[]): Word[] {
  const args = words.slice(1);
  const read = (letters: string, names = "", untilOperand = false) =>
    readArguments(args, { letters, names }, untilOperand);
  switch (programOf(words)) {
    case "eval":
      return [asOneLine(read("", "", true).operands)];
    case "watch":
      return [asOneLine(read("nq", "interval equexit", true).operands)];
    case "trap":
      return read("", "", true).operands.slice(0, -1).slice(0, 1);
    case "alias":
      return args.map((word) => ({ ...word, text: word.text.replace(/^[^=]*=?/, "") }));
    case "su":
    case "runuser":
    case "script":
    case "flock":
      return read("c", "command").values("-c", "--command");
    case "npx":
      return read("pc", "package call", true).values("-c", "--call");
    case "npm":
      return /^(exec|x)$/.test(args[0]?.text ?? "") ? read("c", "call").values("-c", "--call") : [];
    case "env": {
      const given = read("uCS", "unset chdir split-string", true);
      return given.values("-S", "--split-string").map((word) => asOneLine([literal("env"), word, ...given.operands]));
    }
    case "mapfile":
    case "readarray":
    case "compgen":
      return read("C").values("-C");
    case "parallel":
      return [parallelCommand(args)];
    case "git":
      return scriptsOfGit(args);
    default: {
      const source = scriptSource(words);
      return source?.from === "text" && source.word ? [source.word] : [];
    }
  }
}

/** GNU parallel adds an argument to its command. Without a command, it runs its input. */
function parallelCommand(args: Word[]): Word {
  const { operands } = readArguments(args, { letters: "jnNPaI", names: "jobs max-args colsep arg-file" }, true);
  const end = operands.findIndex(({ text }) => text.startsWith(":::"));
  const line = asOneLine(end < 0 ? operands : operands.slice(0, end));
  const text = line.text.includes("{}") ? line.text.replaceAll("{}", '"$1"') : `${line.text} "$1"`;
  return { ...line, text };
}

function scriptsOfGit(args: Word[]): Word[] {
  const given = gitArguments(args);
  const [subcommand, ...rest] = given.operands;
  const settings = given.values("-c").flatMap((word) => {
    const [, key = "", value = ""] = /^([^=]*)=(.*)$/s.exec(word.text) ?? [];
    if (!/^alias\./i.test(key)) return HOLDS_COMMAND.test(key) ? [{ ...word, text: value }] : [];
    return [asOneLine([{ ...word, text: value.startsWith("!") ? value.slice(1) : `git ${value}` }, ...rest])];
  });
  if (subcommand?.text === "rebase" || subcommand?.text === "difftool") {
    return [
      ...settings,
      ...readArguments(rest, { letters: "x", names: "exec extcmd" }).values("-x", "--exec", "--extcmd"),
    ];
  }
  const foreach = subcommand?.text === "submodule" ? rest.findIndex(({ text }) => text === "foreach") : -1;
  if (foreach < 0) return settings;
  return [...settings, asOneLine(readArguments(rest.slice(foreach + 1), { letters: "", names: "" }, true).operands)];
}

function asOneLine(words: Word[]): Word {
  const text = words.map((word) => word.text).join(" ");
  return { ...literal(text), computed: words.some((word) => word.computed || word.glob) ? "text" : undefined };
}

/** Whether the command makes one program's name stand for another. */
export function renamesProgram(words: Word[]): boolean {
  const has = (pattern: RegExp) => words.slice(1).some(({ text, computed }) => computed || pattern.test(text));
  const program = programOf(words);
  return (
    (program === "alias" && has(/=/)) ||
    (program === "hash" && has(/^-\w*p/)) ||
    (program === "enable" && has(/^-\w*f/))
  );
}

const STARTS_PROCESS =
  /\b(?:system|popen|Popen|exec(?:File)?Sync|spawn(?:Sync)?|shell_exec|subprocess\.\w+|child_process\W*\.exec)\s*\(\s*(\[[^\]]*\]|(["'`]).*?\2)/g;

/** The commands that code in another language plainly starts, as in `os.system("make all")`. */
export function commandsInCode(code: string): Word[][] {
  return [...code.matchAll(STARTS_PROCESS)].flatMap(([, argument = ""]) =>
    argument.split(/[;&|]+/).map((line) => (line.match(/[^\s"'`,[\]]+/g) ?? []).map(literal)),
  );
}

/** The strings in code of another language that could be paths. */
export function pathsInCode(code: string): Word[] {
  return [...code.matchAll(/(?<=["'`])[^"'`\n]{1,300}(?=["'`])/g)].map(([text]) => literal(text));
}
