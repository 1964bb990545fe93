// The user's functions and aliases never enter the bash that runs a command, where they could change what its other
// words mean. Each one that the command names gets a stand-in there. That runs it in the user's own shell, and takes
// over its changes to the exported variables and the working folder, which is how `nvm use` has its effect.
import type { ShellProgram } from "../../../platform/process/bash.ts";
import { quoted } from "../../../platform/shell/quote.ts";
import { DIALECTS } from "./dialects.ts";
import { wrapsItsProgram } from "./names.ts";
import type { Snapshot } from "./snapshot.ts";

/** The function through which every stand-in reaches the user's shell. */
export const CALLER = "__call_user_shell";

/** Bash code that defines the stand-ins. */
export function standIns(names: readonly string[], shell: ShellProgram, snapshot: Snapshot): string {
  const start = [shell.path, ...DIALECTS[shell.kind].bare, "-c", callScript(shell), shell.kind].map(quoted).join(" ");
  const call = `
    ${CALLER}() {
      local __changes __status=0
      { __changes=$(${start} "$@" 9>&1 >&7 7>&- 8<<<${quoted(snapshot.script)}) || __status=$?; } 7>&1
      builtin eval "$__changes" 2>/dev/null || :
      return "$__status"
    }`;
  return [call, ...names.map(standIn)].join("\n");
}

/** The command itself may put a program of that name on the PATH, as by activating a virtual environment. */
function standIn(name: string): string {
  const call = `${CALLER} ${name} "$@"`;
  if (wrapsItsProgram(name)) return `function ${name} { ${call}; }`;
  return `function ${name} { if builtin type -P ${name} >/dev/null; then command ${name} "$@"; else ${call}; fi; }`;
}

/** Reads the snapshot from descriptor 8, runs its arguments, and writes what changed to descriptor 9 as bash code. */
function callScript({ kind }: ShellProgram): string {
  const { printExported, printExport } = DIALECTS[kind];
  return `
    __exported() { ${printExported}; }
    __export() { ${printExport}; }
    __print_changes() {
      builtin unset IFS
      for __name in $(builtin printf '%s\\n' "$__names"); do
        builtin eval "[[ -n \\\${$__name+set} ]]" || builtin printf 'unset %s\\n' "$__name"
      done
      for __name in $(__exported); do
        case $__name in _ | PWD | OLDPWD | SHLVL) continue ;; esac
        __line=$(__export)
        [[ $__before == *"$__line"$'\\n'* ]] || builtin printf '%s\\n' "$__line"
      done
      [[ $PWD == "$__folder" ]] || builtin printf 'builtin cd -- %q\\n' "$PWD"
    }
    __run() {
      __folder=$PWD __names=$(__exported) __called=$1
      __before=$(for __name in $(__exported); do __export; done; builtin echo .)
      builtin shift
      builtin eval "$__called"' "$@"' 8<&- 9>&-
      __status=$?
      __print_changes >&9
      builtin exit "$__status"
    }
    builtin source /dev/fd/8 2>/dev/null; __run "$@"`;
}
