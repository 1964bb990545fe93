// Programs whose job is to run another program.
import { basename } from "node:path";
import { readArguments, type Syntax } from "./options.ts";
import type { Word } from "./words.ts";

/** Wrappers that change nothing about what runs, each with the exact arguments that it may have. */
const TRANSPARENT = new Map([
  ["timeout", /^((-[ks] [\w.]+|--(signal|kill-after)=[\w.]+|--foreground|--preserve-status|-v) )*[\d.]+[smhd]? /],
  ["time", /^(-p )?/],
  ["nice", /^(-n -?\d+ |-\d+ )?/],
  ["stdbuf", /^(-[ioe] ?\w+ )+/],
  ["nohup", /^/],
  ["command", /^/],
  ["builtin", /^/],
  ["xargs", /^/],
]);

interface Launcher extends Partial<Syntax> {
  /** How many operands of its own come before the program. */
  operands?: number;
}

const XARGS = { letters: "adEIJLnPs", names: "arg-file delimiter max-args max-procs max-chars process-slot-var" };
const UV = {
  letters: "pw",
  names: "with with-requirements python project directory package extra group env-file from",
};
const NPX = { letters: "pcw", names: "package call workspace" };
const PLAIN_LAUNCHERS = `nohup,command,builtin,setsid,busybox,unbuffer,fakeroot,caffeinate,valgrind,cross-env,bunx,
  poetry run,pipenv run,pdm run,hatch run,bundle exec,pnpm exec,pnpm dlx,yarn exec,yarn dlx,git bisect run`;
const LAUNCHERS = new Map<string, Launcher>([
  ...PLAIN_LAUNCHERS.split(/,\s*/).map((name): [string, Launcher] => [name, {}]),
  ["timeout", { letters: "ks", names: "kill-after signal", operands: 1 }],
  ["time", { letters: "fo", names: "format output" }],
  ["nice", { letters: "n", names: "adjustment" }],
  ["ionice", { letters: "cn", names: "class classdata" }],
  ["stdbuf", { letters: "ioe", names: "input output error" }],
  ["sudo", { letters: "CDghpRrTtUu", names: "user group chdir chroot host prompt role type close-from" }],
  ["doas", { letters: "uC" }],
  ["env", { letters: "uCSPa", names: "unset chdir split-string argv0" }],
  ["exec", { letters: "a" }],
  ["flock", { letters: "wE", names: "timeout wait conflict-exit-code", operands: 1 }],
  ["taskset", { operands: 1 }],
  ["chrt", { operands: 1 }],
  ["chroot", { names: "userspec groups", operands: 1 }],
  ["unshare", { letters: "RwSG", names: "root wd setuid setgid" }],
  ["strace", { letters: "abeEIoOpPsSuUX" }],
  ["ltrace", { letters: "aADeFlnopsuwx" }],
  ["xvfb-run", { letters: "efnpsw", names: "error-file auth-file server-num server-args wait" }],
  ["direnv exec", { operands: 1 }],
  ["conda run", { letters: "np", names: "name prefix cwd" }],
  ["xargs", XARGS],
  ["uv run", UV],
  ["uvx", UV],
  ["npx", NPX],
  ["npm exec", NPX],
]);

export const programOf = (words: readonly Word[]): string => basename(words[0]?.text ?? "");

/** The command under any transparent wrappers. `hasHiddenArgs` says that xargs adds arguments that no one can see. */
export function unwrap(words: Word[], hasHiddenArgs = false): { words: Word[]; hasHiddenArgs: boolean } {
  const [first, ...rest] = words;
  const options = first?.known ? TRANSPARENT.get(first.text) : undefined;
  const line = rest.map(({ text, known, glob }) => (known && !glob && !/\s/.test(text) ? `${text} ` : "? ")).join("");
  const own = options?.exec(line)?.[0];
  const inner = own === undefined ? [] : rest.slice(own.split(" ").length - 1);
  if (!inner[0] || inner[0].text.startsWith("-")) return { words, hasHiddenArgs };
  return unwrap(inner, hasHiddenArgs || first?.text === "xargs");
}

/** A command that another one starts. */
export interface Launch {
  /** Empty if the launcher was given no program. */
  words: Word[];
  /** The launcher's own arguments, which come before the program. */
  before: Word[];
  /** Gets further arguments that no one can see. */
  hasHiddenArgs: boolean;
  /** It is the program only if an option that we do not know takes a value. */
  doubtful?: true;
}

/** The commands that these words may start. It errs towards too many, so use it only to refuse. */
export function launchedBy(words: Word[]): Launch[] {
  const program = programOf(words);
  if (/^(find|fd|fdfind)$/.test(program)) return startedForEachFile(words);
  const names = [program, ...words.slice(1, 3).map(({ text }) => text)];
  const length = [1, 2, 3].find((count) => LAUNCHERS.has(names.slice(0, count).join(" ")));
  const launcher = LAUNCHERS.get(names.slice(0, length).join(" "));
  if (!length || !launcher) return [];
  const args = words.slice(length);
  const given = readArguments(args, { letters: "", names: "", ...launcher }, true);
  if (program === "command" && given.has("-v", "-V")) return [];

  const operands = given.operands.slice(launcher.operands ?? 0);
  const start = operands.findIndex(({ text }) => !/^(-+$|[^\s=/]+=)/.test(text));
  const inner = start < 0 ? [] : operands.slice(start);
  const before = args.slice(0, args.length - inner.length);
  if (program === "xargs") {
    const mayReplace = before.some(({ text }) => /^(-\w*i|--r)/.test(text));
    const attached = before.flatMap(({ text }) => /^(?:-i|--r[a-z]*=)(.+)/.exec(text)?.[1] ?? []);
    const tokens = [...given.values("-I", "-J").map(({ text }) => text), ...attached, ...(mayReplace ? ["{}"] : [])];
    return inner.length === 0
      ? []
      : [{ words: withPlaceholders(inner, tokens), before, hasHiddenArgs: tokens.length === 0 }];
  }
  const launch = { words: inner, before, hasHiddenArgs: false };
  const last = given.options.at(-1);
  const mayTakeValue = last && !last.value && before.at(-1) === last.words[0] && inner.length > 1;
  if (!mayTakeValue) return [launch];
  const others = launchedBy([...words.slice(0, length), ...inner.slice(1)]);
  return [launch, ...others.map((other): Launch => ({ ...other, doubtful: true }))];
}

function startedForEachFile(words: Word[]): Launch[] {
  const isFind = programOf(words) === "find";
  const starts = isFind ? /^-(exec|ok)(dir)?$/ : /^(-[xX]|--exec(-batch)?)$/;
  return words.flatMap(({ text }, at) => {
    if (!starts.test(text)) return [];
    const rest = words.slice(at + 1);
    const end = rest.findIndex((word) => word.text === ";" || word.text === "+");
    return { words: withPlaceholders(end < 0 ? rest : rest.slice(0, end), ["{}"]), before: [], hasHiddenArgs: !isFind };
  });
}

/** Marks the words into which the launcher puts a file's name or a line of its input. */
function withPlaceholders(words: Word[], tokens: string[]): Word[] {
  return words.map((word) =>
    tokens.some((token) => word.text.includes(token))
      ? { ...word, computed: word.computed === "words" ? "words" : "text" }
      : word,
  );
}

/** git's own options, which come before the subcommand, and the rest. */
export function gitArguments(args: readonly Word[]) {
  return readArguments(args, { letters: "Cc", names: "git-dir work-tree namespace config-env" }, true);
}
