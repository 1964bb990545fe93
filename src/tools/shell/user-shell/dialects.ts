// The shell code that differs between bash and zsh.
import { join } from "node:path";
import { orUndefined } from "../../../core/errors.ts";
import { isFile, pathsIn, readText } from "../../../platform/files/files.ts";
import type { ShellProgram } from "../../../platform/process/bash.ts";
import type { Environment } from "../../../platform/process/spawn.ts";
import { quoted } from "../../../platform/shell/quote.ts";
import { userHome } from "../../../platform/state/state.ts";

interface Dialect {
  /** The flags with which it reads no start-up file by itself. */
  bare: string[];
  /** The commands that read the user's start-up files. None if there is no such file. */
  readStartupFiles(env: Environment): string[];
  /** Moves descriptor 3 out of the start-up files' way, and leaves its new number in `__out`. */
  moveOutput: string;
  /** Prints records of four fields, each ended by a NUL: kind, name, a variable's value, and the defining code. */
  printRecords: string;
  /** Prints the names of the exported variables. */
  printExported: string;
  /** Prints the command by which bash exports the variable that `__name` names. */
  printExport: string;
}

const bash: Dialect = {
  bare: ["--noprofile", "--norc"],
  readStartupFiles(env) {
    const profile = pathsIn(userHome(env), [".bash_profile", ".bash_login", ".profile"]).find(isFile);
    const profileReadsRc = profile && /^[^#\n]*\.bashrc\b/m.test(orUndefined(() => readText(profile)) ?? "");
    const files = [profile ?? [], profileReadsRc ? [] : join(userHome(env), ".bashrc")].flat();
    return files.filter(isFile).map((path) => `builtin source ${quoted(path)}`);
  },
  moveOutput: "exec 193>&3 3>&-; __out=193",
  printRecords: `
    builtin set +eu; IFS=$'\\n'
    builtin printf 'options\\0\\0\\0'; builtin shopt -p; builtin printf 'shopt -s extglob expand_aliases\\0'
    builtin set -f
    for __name in $(builtin compgen -v); do
      builtin printf 'variable\\0%s\\0%s\\0' "$__name" "\${!__name}"; builtin declare -p "$__name"; builtin printf '\\0'
    done
    for __name in $(builtin compgen -A function); do
      builtin printf 'function\\0%s\\0\\0' "$__name"; builtin declare -f -- "$__name"; builtin printf '\\0'
    done
    for __name in $(builtin compgen -a); do
      builtin printf 'alias\\0%s\\0\\0' "$__name"; builtin alias -- "$__name"; builtin printf '\\0'
    done`,
  printExported: "builtin compgen -e",
  printExport: `builtin printf 'export %s=%q\\n' "$__name" "\${!__name}"`,
};

const ZSH_FILES = [".zshenv", ".zprofile", ".zshrc"];

const zsh: Dialect = {
  bare: ["-f"],
  readStartupFiles(env) {
    if (!pathsIn(env.ZDOTDIR || userHome(env), ZSH_FILES).some(isFile)) return [];
    // The first file may set ZDOTDIR for the others.
    return ZSH_FILES.map((name) => `builtin source "\${ZDOTDIR:-$HOME}/${name}"`);
  },
  moveOutput: "exec {__out}>&3 3>&-",
  printRecords: `
    builtin printf 'options\\0\\0\\0'
    for __name in extendedglob kshglob nullglob nonomatch globdots shwordsplit; do
      [[ -o $__name ]] && builtin print "setopt $__name"
    done
    builtin emulate -L zsh -o extendedglob
    builtin print -r -- "fpath=(\${(j: :)\${(@qq)fpath}})"; builtin printf '\\0'
    for __name in \${(k)parameters[(R)^*(special|readonly|hide|undefined|local)*]}; do
      builtin printf 'variable\\0%s\\0%s\\0' $__name "\${(P)__name}"; builtin typeset -p -- $__name; builtin printf '\\0'
    done
    for __name in \${(k)functions}; do
      builtin printf 'function\\0%s\\0\\0' $__name; builtin functions -- $__name; builtin printf '\\0'
    done
    for __name in \${(k)aliases}; do
      builtin printf 'alias\\0%s\\0\\0alias -- %s=%s\\0' $__name \${(q)__name} \${(qq)aliases[$__name]}
    done`,
  printExported: `builtin print -l \${(k)parameters[(R)scalar*export*]}`,
  printExport: `builtin printf 'export %s=%s\\n' $__name "\${(q)\${(P)__name}}"`,
};

export const DIALECTS: Record<ShellProgram["kind"], Dialect> = { bash, zsh };
