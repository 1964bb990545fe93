import { expect, test } from "vitest";
import { workspace } from "../support/workspace.ts";
import { bench } from "../tools/bench.ts";
import { userShellTests } from "../tools/user-shell-cases.ts";

userShellTests("zsh", ".zshrc");

test("a function in zsh's own syntax works, also one that is loaded on first use", async () => {
  const home = {
    ".zshenv": "ZDOTDIR=~/conf",
    "conf/.zshrc": `fpath+=(~/conf/functions); autoload -Uz later; loud() { print \${(U)1} *(/) }`,
    "conf/functions/later": "print loaded",
  };
  const here = workspace({ "sub/f": "", file: "" }, { git: false, home });
  const { bash } = await bench(here, { env: { ...here.env, SHELL: "/bin/bash", CLAUDE_CODE_SHELL: "zsh" } });
  expect((await bash(`loud hi; later; echo \${BASH_VERSION:+bash}`)).text).toBe("HI sub\nloaded\nbash");
});
