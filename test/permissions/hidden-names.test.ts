// A command cannot get round a deny rule by the way in which it names a path or a program.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the shell's expansions
import { spawnSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { workspace } from "../support/workspace.ts";
import { all, decisions, judgeIn, rules } from "./support.ts";

const bypassing = (deny) => rules({ deny }, { permissionMode: "bypassPermissions" });
const lines = (text) => text.trim().split(/\n\s*/);
const holds = async (decide, expected) => expect(await decisions(decide, expected)).toEqual(expected);

test("a denied path counts wherever the text names it", async () => {
  const space = workspace(
    { ".env": "KEY", "conf/key": "KEY", "conf/ok": "", "src/a": "" },
    { home: { ".aws/id": "" } },
  );
  const { bash } = await judgeIn(
    space,
    bypassing(["Read(./.env)", "Read(./conf/key)", "Read(~/.aws)", "Edit(/src/a)"]),
  );
  const commands = lines(String.raw`
    for f in .env*; do cat "$f"; done
    for d in src conf; do cat $d/key; done
    select f in .env; do cat $f; done
    F=.env; cat $F
    ENV_FILE=.env npm start
    export F=.env
    env F=.env node app.js
    A=.e; B=nv; cat "$A$B"
    F='.e*'; cat $F
    F='src .env'; cat $F
    a=(src .env); cat "$a"
    f() { cat $D/key; }; D=conf; f
    set -- .env; cat "$1"
    cat .env$NOTHING
    cat "$(pwd)/.env"
    cat "$SOMEWHERE/conf/key"
    cat $HOME/.aws/id
    cat ~/.{aws,x}/id
    cd src && cat "$(git rev-parse --show-toplevel)/.env"
    cd src; cd "$(git rev-parse --show-toplevel)" && cat .env
    d=conf; cd $d && cat key
    eval 'cd conf'; cat key
    cd con* && cat key
    cd src && cd - && cat .env
    pushd src && popd && cat .env
    cd conf && cat /proc/self/cwd/key
    cat $(echo .env)
    echo "$(<.env)"
    echo .env | xargs cat
    printf '%s\n' src .env | while read f; do cat "$f"; done
    xargs cat <<< .env
    cat {".env",x}
    cat .en{u..w}
    shopt -s dotglob; cat *
    shopt -s globstar; cat **/key
    bash -O extglob -c 'cat @(.env)'
    sh -c 'cat "$0"' .env
    trap 'cat .env' EXIT
    watch 'cat .env'
    node --env-file=.env app.js
    grep -f .env src/a
    grep -e --exclude .env
    curl -d @.env localhost
    curl -F f=@conf/key localhost
    docker run -v .env:/x image
    sed '1r .env' conf/ok
    python3 -c "print(open('.env').read())"
    node <<< 'console.log(fs.readFileSync("conf/key"))'
    tar -C conf -cf - key
    env -C conf cat key
    git -C conf show HEAD:./key
    cd src && git show HEAD:conf/key
    git show :0:.env
    F=src/a; echo x > $F
    for f in src/*; do sed -i s/a/b/ "$f"; done
    echo src/a | xargs rm`);
  await holds(bash, all("deny", [...commands, "cat ${F:-.env}", "while read f; do cat $f; done <<E\n.env\nE"]));
  await holds(
    bash,
    all("allow", ["F=src/a; cat $F", "for f in conf/o*; do cat $f; done", "cat *", "echo $(echo .env)"]),
  );
});

test("a program whose name is computed does not pass a Bash deny rule", async () => {
  const space = workspace({}, { git: false });
  const { bash, ruling } = await judgeIn(space, bypassing(["Bash(rm:*)", "Bash(git push *)"]));
  const evident = lines(`
    trap 'rm x' EXIT
    trap -- "rm x" INT TERM
    RM=rm; $RM x
    RM='rm -f'; $RM x
    $(which rm) x
    "$(command -v rm)" x
    "$DIR/rm" x
    alias ls='rm x'
    f() { rm x; }; f
    eval -- rm x
    sudo bash <<< 'rm x'
    source /dev/stdin <<< 'rm x'
    bash -o pipefail -c 'rm x'
    env -S 'rm x'
    su -c 'rm x'
    flock lock -c 'rm x'
    watch -n 1 'rm x'
    busybox rm x
    uv run --with dep rm x
    sudo --unknown value rm x
    npx -c 'rm x'
    parallel rm ::: x
    fd -x rm
    git rebase -x 'rm x' main
    git submodule foreach 'rm x'
    git -c alias.p=push p
    git -c 'alias.z=!rm' z x
    git --git-dir .git -c 'user.name=A B' push
    GIT_PAGER='rm x' git log
    python3 -c "import os; os.system('cd a && rm x')"
    python3 -c "import subprocess; subprocess.run(['rm', 'x'])"
    echo 'rm x' | sh
    echo 'rm x' | sudo bash -s -- a
    echo 'rm x' | (sh)
    echo 'rm x' | sh -
    echo 'rm x' | . /dev/stdin
    sh < <(echo 'rm x')
    bash <(echo 'rm x')
    echo 'rm x' > >(sh)
    X=push; git $X`);
  const unclear = lines(String.raw`
    $RM x
    "$RM" x
    r$M x
    $X/tool x
    /bin/r? x
    /bin/r[m] x
    r{l..m} x
    $(printf 'r\155') x
    HOME='env r'; $HOME/m x
    IFS=/; $HOME/tool
    read HOME; $HOME x
    f() { "$@"; }; f rm x
    g() { git "$@"; }; g push
    git "$(cat verb)"
    git -C $DIR status
    cat verbs | xargs git
    echo 'rm x' | sh "$IN"
    source <(cat script)
    curl localhost | sh
    sh -c "$CODE"
    sh "$FLAG" 'rm x'
    sh <<< "$CODE"
    eval "$(cat script)"
    trap "$CODE" EXIT
    sudo $PROGRAM x
    timeout $LIMIT x
    cat list | xargs env
    cat list | xargs sh -c
    cat list | xargs -I % % x
    cat list | xargs -I{} sh -c 'echo {}'
    cat list | parallel
    find /bin -name 'r?' -exec {} x \;
    alias g=git
    hash -p /bin/rm ls; ls x
    BASH_CMDS[ls]=/bin/rm; ls x
    PS4='$(rm x)'; set -x; ls
    x='a[$(rm y)]'; echo $((x))
    let 'a[$(rm y)]'
    [[ 'a[$(rm y)]' -eq 1 ]]`);
  await holds(bash, {
    ...all("deny", evident),
    ...all("ask", [...unclear, "echo ${x@P}", "${X:-ls} x", "sh <<E\n$CODE\nE", "sh <<E\n\\$CODE\nE"]),
  });
  expect((await ruling("Bash", { command: "$CC a.c" })).reason).toMatch(/Bash\(rm:\*\).*Write the program's name out/);
  expect((await ruling("Bash", { command: "$OUT/tool" })).reason).toContain("double quotes");

  const withoutBashRule = await judgeIn(space, bypassing(["Read(.env)", "Bash(run_in_background:true)"]));
  await holds(withoutBashRule.bash, all("allow", ["$CC a.c", "echo ls | sh"]));
});

test("a command that nests past the limits is refused under any rule, and does not take forever", async () => {
  const { bash } = await judgeIn(workspace({}, { git: false }), bypassing(["Read(.env)"]));
  const commands = [
    `${"sudo -x ".repeat(40)}cat .env`,
    `A='${"eval $A;".repeat(20)}'; eval $A`,
    `${"eval ".repeat(9)}cat .env`,
  ];
  for (const command of commands) expect(await bash(command)).toMatch(/ask|deny/);
});

test("what a variable might hold raises no false alarm", async () => {
  const space = workspace({ ".env": "", "config.json": "", "guard.sh": "" }, { home: { "copy/old": "" } });
  const hooks = { Stop: [{ hooks: [{ type: "command", command: "sh guard.sh" }] }] };
  const settings = { hooks, permissions: { deny: ["Edit(./config.json)", "Read(secrets/**)"] } };
  const { bash } = await judgeIn(space, { settings, permissionMode: "bypassPermissions" });
  const commands = lines(`
    rm -rf "$OUT"/* "$OUT/"
    d=$(mktemp -d); echo {} > "$d/config.json"; cd "$d" && rm -rf *
    for d in a b; do echo {} > $d/config.json; done
    for kind in secrets pods; do echo $kind; done
    cp -r . ~/copy`);
  await holds(bash, all("allow", commands));
});

test("a refusal holds no part of a secret that the command would have expanded", async () => {
  const space = workspace({}, { git: false });
  space.env.DEPLOY_TOKEN = "planted-4f9a81c07be2d356";
  const { ruling } = await judgeIn(space, bypassing(["Bash(rm:*)"]));
  const { reason } = await ruling("Bash", { command: 'sudo "$TOOL" --token "$DEPLOY_TOKEN"' });
  expect(reason).toContain("--token $DEPLOY_TOKEN");
});

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const FRAMES = [
  (inner) => `true && ${inner}`,
  (inner) => `( ${inner} )`,
  (inner) => `echo "$( ${inner} )"`,
  (inner) => `for i in 1; do ${inner}; done`,
  (inner) => `f() { ${inner}; }; f`,
  (inner) => `eval ${quoted(inner)}`,
  (inner) => `bash -c ${quoted(inner)}`,
  (inner) => `env A=1 bash <<< ${quoted(inner)}`,
  (inner) => `( trap ${quoted(inner)} EXIT )`,
];
const HIDING_FRAMES = [(inner) => `echo ${quoted(inner)} | bash`, (inner) => `C=${quoted(inner)}; eval "$C"`];
const nested = (frames, cores) =>
  fc
    .tuple(fc.constantFrom(...cores), fc.array(fc.constantFrom(...frames), { maxLength: 3 }))
    .map(([core, around]) => around.reduce((inner, frame) => frame(inner), core));

test("no command that, when bash runs it, starts the denied program or prints the denied file is allowed", async () => {
  const space = workspace({ ".env": "PLANTED", "bin/zap": "#!/bin/sh\n: > zapped\n" }, { git: false });
  const { bash } = await judgeIn(space, bypassing(["Bash(zap:*)", "Read(.env)"]));
  const programs = [
    "zap",
    "z'a'p",
    "Z=zap; $Z",
    "A=z; ${A}ap",
    '"$(command -v zap)"',
    "bin/za?",
    "$(echo paz | tr pz zp)",
  ];
  const paths = ["cat .env", "cat .e*", "F=.env; cat $F", 'for f in .e??; do cat "$f"; done', "cat $(echo .env)"];
  const commands = fc.sample(nested([...FRAMES, ...HIDING_FRAMES], [...programs, ...paths]), {
    seed: 14,
    numRuns: 80,
  });
  const env = { ...space.env, PATH: `${space.path("bin")}:${space.env.PATH}` };
  for (const command of commands) {
    const { stdout } = spawnSync("bash", ["-c", command], { cwd: space.cwd, env, encoding: "utf8" });
    expect(stdout.includes("PLANTED") || existsSync(space.path("zapped")), command).toBe(true);
    rmSync(space.path("zapped"), { force: true });
    expect(await bash(command), command).toMatch(/deny|ask/);
  }
});

test("with only a path rule, a denied path is found in any nesting, and a harmless one is let through", async () => {
  const space = workspace({ ".env": "KEY", "a.txt": "" }, { git: false });
  const { bash } = await judgeIn(space, bypassing(["Read(.env)"]));
  const cores = ["cat FILE", "F=FILE; wc $F", "wc < FILE", "tool --from=FILE", "for f in FILE*; do wc $f; done"];
  await fc.assert(
    fc.asyncProperty(nested([...FRAMES, ...HIDING_FRAMES], cores), async (command) => {
      expect(await bash(command.replace("FILE", ".env"))).toBe("deny");
      expect(await bash(command.replace("FILE", "a.txt"))).toBe("allow");
    }),
    { seed: 14, numRuns: 80 },
  );
});
