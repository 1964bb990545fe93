import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { workspace } from "../support/workspace.ts";
import { bench } from "./bench.ts";

/** What holds for users of bash and of zsh alike. */
export function userShellTests(shell, rcFile) {
  async function withRc(rc) {
    const here = workspace({ "sub/f": "", "a b/g": "" }, { git: false, home: { [rcFile]: rc } });
    return { here, ...(await bench(here, { env: { ...here.env, SHELL: shell, OLD: "old" } })) };
  }

  test(`${shell}: a function has its variables, input and exit code, and changes the rest of the command`, async () => {
    const { bash, here } = await withRc(`
      case $- in *i*) ;; *) return ;; esac
      echo Welcome; echo oops >&2; read answer; no-such-program
      TOOLS=/opt/tools; LIST=(one two)
      use() { export PATH="$TOOLS/$1:$PATH" LINES_OF="a
b"; unset OLD; cd "a b"; }
      show() { echo "\${LIST[*]} $TOOLS"; cat; return 3; }
      alias both='echo 1; echo'`);
    const used = await bash(`set -eu; use 18 && echo "\${PATH%%:*} \${OLD-gone} \${TOOLS-private} $LINES_OF" && ls`);
    expect(used.text).toBe(`/opt/tools/18 gone private a\nb\ng\n[The working folder is now ${here.path("a b")}]`);
    expect((await bash("echo in | TOOLS=mine show")).text).toBe("Exit code 3\none two mine\nin");
    expect((await bash("both 2")).text).toBe("1\n2\n[both is the user's alias for: echo 1; echo]");
  });

  test(`${shell}: programs and builtins keep their meaning`, async () => {
    const { bash, here } = await withRc(`
      hello() { echo hi; }
      cd() { echo wrapped; }; printf() { echo wrapped; }; tree() { touch ~/ran; }; pyenv() { echo managed; }
      alias rm='rm -i' ls='echo wrapped' later='echo wrapped'`);
    const { text } = await bash("hello; cd sub; rm f; ls; printf x; tree 2>/dev/null; pyenv");
    expect(text).toBe(`hi\nxmanaged\n[The working folder is now ${here.path("sub")}]`);
    expect([here.path("sub/f"), `${here.env.HOME}/ran`].filter(existsSync)).toEqual([]);
    expect((await bash("echo 'echo program' > later; chmod +x later; PATH=$PWD:$PATH; later")).text).toMatch(
      /^program/,
    );
  });

  test(`${shell}: the secrets of start-up files reach no command, and are redacted`, async () => {
    const { bash } = await withRc(`
      export MY_TOKEN=x7Kq92mZ4pLw8Rt5 COPY=x7Kq92mZ4pLw8Rt5 GIT_ASKPASS=/bin/ask EDITOR=vi
      show() { echo "[$MY_TOKEN$COPY$GIT_ASKPASS] $EDITOR"; }
      alias deploy='DEPLOY_TOKEN=p3Vn81bQ7sXc2Ju6 true'`);
    expect((await bash("show")).text).toBe("[] false");
    expect((await bash(`deploy; cat ~/${rcFile}`)).text).not.toMatch(/x7Kq92|p3Vn81/);
  });

  test.each([
    ['[ -z "$TMUX" ] && exec tmux', "before\nafter"],
    ["tmux new && exit", "before\nafter"],
    ["exec >/dev/null 3>&1; trap : EXIT; set -u; IFS=x", "before\nafter"],
    ["exit 1", "before"],
    ["set -e; false", "before"],
    ["if then fi (", "before"],
  ])(`${shell}: a start-up file with \`%s\``, async (line, said) => {
    const { bash } = await withRc(`before() { echo before; }\n${line}\nafter() { echo after; }`);
    expect((await bash("before; after 2>/dev/null; :")).text).toBe(said);
  });

  test(`${shell}: a start-up file that kills its shell costs a warning, not the command`, async () => {
    const { bash, events } = await withRc("kill -9 $$");
    expect((await bash("hello 2>/dev/null; echo ran")).text).toBe("ran");
    expect(events.filter(({ text }) => text?.includes("start-up files ended the shell"))).toHaveLength(1);
  });
}
