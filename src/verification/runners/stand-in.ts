// A stand-in is a shell script that comes first on the check's PATH, and then starts the program of the same name.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Environment } from "../../platform/process/spawn.ts";
import { isOnPath } from "../../platform/program.ts";
import { quoted } from "../../platform/shell/quote.ts";
import type { Probe } from "./adapter.ts";

/** These build systems write down where they found a program, and a stand-in is gone after the check. */
const REMEMBER_PATHS = ["CMakeLists.txt", "meson.build", "configure"];

/** `script` runs first, with the stand-in taken off PATH. A program that is not installed gets none. */
export function standIn(probe: Probe, programs: readonly string[], script: string): Environment {
  const { env, cwd, command } = probe;
  const mayBeRemembered = REMEMBER_PATHS.some((name) => existsSync(join(cwd, name)));
  const isSafe = (program: string) => !mayBeRemembered || command.startsWith(`${program} `);
  const installed = programs.filter((program) => isSafe(program) && isOnPath(program, env));
  const folder = join(probe.folder, `bin-${programs[0]}`);
  if (installed.length === 0 || folder.includes(delimiter)) return {};

  mkdirSync(folder);
  for (const program of installed) {
    const lines = [
      "#!/bin/sh",
      `here=${quoted(folder)} rest=:$PATH:`,
      `while case $rest in *:"$here":*) ;; *) false ;; esac; do rest=\${rest%%:"$here":*}:\${rest#*:"$here":}; done`,
      `rest=\${rest#:}; PATH=\${rest%:}`,
      script,
      `exec ${program} "$@"`,
    ];
    writeFileSync(join(folder, program), `${lines.join("\n")}\n`, { mode: 0o755 });
  }
  return { PATH: folder + delimiter + env.PATH };
}
