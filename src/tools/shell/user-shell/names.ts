// Which words of a command may be the user's. One that already means something keeps that meaning, since rules and
// approvals were given for it: `alias rm='rm -i'` and a wrapper around `cd` have no effect.
import { wordList } from "../../../core/util/text.ts";
import type { Environment } from "../../../platform/process/spawn.ts";
import { isOnPath } from "../../../platform/program.ts";
import { isReadOnly, parseScript } from "../../../platform/shell/index.ts";

const BUILTINS = wordList(`
  . : [ alias bg bind break builtin caller cd command compgen complete compopt continue declare dirs disown echo enable
  eval exec exit export false fc fg getopts hash help history jobs kill let local logout mapfile popd printf pushd pwd
  read readarray readonly return set shift shopt source suspend test time times trap true type typeset ulimit umask
  unalias unset wait`);

/** Each installs a function over its own program, without which `conda activate` and the like fail. */
const VERSION_MANAGERS = wordList("asdf conda goenv jenv mamba micromamba mise nodenv pyenv rbenv");

const PLAIN_NAME = /^[\w.][\w.:+@!-]*$/;
/** As in `command -v nvm`. */
const LOOK_UP = /\b(?:type|command\s+-[vV])\s+(?:-\w+\s+)?([\w.-]+)/g;

export function wrapsItsProgram(name: string): boolean {
  return VERSION_MANAGERS.includes(name);
}

/** The names that the command runs or looks up, and that are free for a function or alias. */
export function freeNamesIn(command: string, cwd: string, env: Environment): string[] {
  const run = parseScript(command, { cwd, env }).commands.map(({ words }) => words[0]?.text ?? "");
  const lookedUp = Array.from(command.matchAll(LOOK_UP), ([, name = ""]) => name);
  return [...new Set([...run, ...lookedUp])].filter((name) => PLAIN_NAME.test(name) && !isTaken(name, env));
}

/** An overlay that removes the functions which came with the environment (`export -f`) and have a name that is taken. */
export function withoutShadowingFunctions(env: Environment): Environment {
  const shadowing = Object.keys(env).filter((variable) => {
    const name = /^BASH_FUNC_(.+)(%%|\(\))$/.exec(variable)?.[1];
    return name !== undefined && isTaken(name, env);
  });
  return Object.fromEntries(shadowing.map((variable) => [variable, undefined]));
}

/** A program that is known only to read, such as `tree`, runs without approval. So its name is taken even if it is missing. */
function isTaken(name: string, env: Environment): boolean {
  if (wrapsItsProgram(name)) return false;
  return BUILTINS.includes(name) || isOnPath(name, env) || isReadOnly(name);
}
