// `gaffer completion`, with Tab pressed in real shells in tmux.
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI, gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { inTerminal } from "../support/terminal.ts";
import { workspace, writeFiles } from "../support/workspace.ts";

const ZSH_START = "PS1='ready> '; autoload compinit";
const SHELLS = [
  {
    name: "bash",
    command: ["bash", "--noprofile", "--rcfile", "../home/rc"],
    home: { rc: "PS1='ready> '; source <(gaffer completion bash)" },
  },
  {
    name: "zsh",
    command: ["zsh", "-d"],
    home: { ".zshrc": `${ZSH_START}; compinit -u; source <(gaffer completion zsh)` },
  },
  {
    name: "zsh, from a file in its fpath",
    command: ["zsh", "-d"],
    home: { ".zshrc": `${ZSH_START}; gaffer completion zsh > ~/_gaffer; fpath=(~ $fpath); compinit -u` },
  },
];

/** What is typed, and the line after one Tab. */
const CASES = [
  ["disp", "dispatch"],
  ["--permission-m", "--permission-mode"],
  ["-p --permission-mode acc", "-p --permission-mode acceptEdits"],
  ["--effort=xh", "--effort=xhigh"],
  ["dispatch --once --engine t", "dispatch --once --engine temporal"],
  ["mcp add --transport h", "mcp add --transport http"],
  ["mcp rem", "mcp remove"],
  ["completion f", "completion fish"],
  ["--model hai", "--model haiku"],
  ["--settings my", "--settings my\\ settings.json"],
  ["--system-prompt-file=pro", "--system-prompt-file=prompt.txt"],
  ["--add-dir lib pl", "--add-dir lib plugins/"],
  ["trust pl", "trust plugins/"],
  ["--resume log", "--resume login\\ fix"],
  ["--resume login\\ f", "--resume login\\ fix"],
];

test.for(SHELLS)("$name completes commands, flags, choices, paths and sessions", async ({ command, home }) => {
  const files = { "my settings.json": "", "prompt.txt": "", "plain.txt": "", "plugins/a": "" };
  const space = workspace(files, { git: false, home });
  const server = await mock([]);
  expect((await gaffer(space, ["-p", "/rename login fix"], { env: server.env })).code).toBe(0);
  writeFiles(space.root, { "bin/gaffer": `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n` });
  const term = inTerminal(space, command, { env: { PATH: `${join(space.root, "bin")}:${space.env.PATH}` } });
  const line = (screen) => screen.split("\n").findLast((one) => one.startsWith("ready>"));
  for (const [typed, completed] of CASES) {
    await term.until((screen) => line(screen) === "ready>");
    // The shell takes the % only when it has dealt with the Tab.
    term.type(`gaffer ${typed}\t%`);
    const screen = await term.until((shown) => line(shown).endsWith("%"));
    expect(line(screen).replace(/ ?%$/, "")).toBe(`ready> gaffer ${completed}`);
    term.press("C-u");
  }
});
