// A small project whose check waits, in the checkout itself, until the test lets it go on.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { call } from "./session.ts";
import { workspace, writeFiles } from "./workspace.ts";

export const CHECK = "sh test/sum.test.sh";
export const BROKEN = "echo $(($1 - $2))\n";
export const MENDED = "echo $(($1 + $2))\n";
export const write = (content, file_path = "sum.sh") =>
  call("Bash", { command: `echo '${content.trim()}' > ${file_path}` });

const TEST = '. "$HOME/hold.sh"\n[ "$(sh sum.sh 2 1)" = 3 ] || { echo "FAIL: 2 + 1"; exit 1; }\n';

/** `alsoRuns` is shell code that the check runs in the checkout before it waits. */
export function heldProject({ files = {}, home = {}, alsoRuns = ":" } = {}) {
  const project = { "sum.sh": BROKEN, "test/sum.test.sh": TEST, Makefile: `test:\n\t@${CHECK}\n.PHONY: test\n` };
  const space = workspace({ ...project, ...files }, { home });
  const hold = [
    `if [ "$PWD" = '${space.cwd}' ]; then`,
    '  for pid in $(cat "$HOME/runs"); do grep -qsv ") Z " "/proc/$pid/stat" && echo "$pid" >> "$HOME/overlaps"; done',
    `  ${alsoRuns}`,
    '  echo $$ >> "$HOME/runs"',
    '  until [ -e "$HOME/go" ]; do sleep 0.05; done',
    "fi",
  ];
  writeFiles(space.home, { "hold.sh": hold.join("\n"), runs: "" });
  /** The process ids of the check's runs so far. */
  const runs = () => readFileSync(join(space.home, "runs"), "utf8").split("\n").filter(Boolean).map(Number);
  return {
    ...space,
    runs,
    release: () => writeFiles(space.home, { go: "" }),
    hold: () => rmSync(join(space.home, "go"), { force: true }),
    overlapped: () => existsSync(join(space.home, "overlaps")),
    /** Waits for the check's run of this number, counted from 1, and returns its process id. */
    started: (number) => vi.waitUntil(() => runs()[number - 1], { timeout: 60_000 }),
  };
}
