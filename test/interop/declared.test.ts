// Real npm and pip, on packages that are local files, in the sandbox.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { boardOf } from "../dispatch/board.ts";
import { writeFiles } from "../support/workspace.ts";

const outcomes = (run, ids) => Object.fromEntries(ids.map((id) => [id, run[id].outcome]));
const FLAGS = ["--attempts", "1", "--sandbox", "on"];

test.each([
  ["with a set-up", ["--setup", "npm ci"], ""],
  ["without one", [], "npm ci; "],
])("npm, %s: only declared packages count", async (_, setUp, install) => {
  const use = `echo 'require("odd")' >> main.cjs`;
  const issues = {
    plain: `${install}touch a`,
    saves: `${install}npm install "$OUT/odd-1.0.0.tgz"; ${use}`,
    unsaved: `${install}npm install --no-save "$OUT/odd-1.0.0.tgz"; ${use}`,
    drops: `${install}mkdir node_modules/odd; touch node_modules/odd/index.js; ${use}`,
    links: `mkdir -p "$OUT/own/even" "$OUT/own/odd"; touch "$OUT/own/even/index.js" "$OUT/own/odd/index.js"
      rm -rf node_modules; ln -s "$OUT/own" node_modules; ${use}`,
    removes: `${install}npm uninstall even; npm install --no-save "$OUT/even-1.0.0.tgz"`,
  };
  const board = boardOf(issues, { "package.json": { name: "app" }, "main.cjs": 'require("even")\n' });
  Object.assign(board.env, { npm_config_offline: "true", npm_config_audit: "false" });
  const npm = (cwd, ...args) => execFileSync("npm", args, { cwd, env: board.env, stdio: "pipe" });
  for (const name of ["even", "odd"]) {
    writeFiles(board.out, { [`${name}/package.json`]: { name, version: "1.0.0" }, [`${name}/index.js`]: "" });
    npm(board.out, "pack", `./${name}`);
  }
  board.write({ ".gitignore": "node_modules/\n" });
  execFileSync("cp", [join(board.out, "even-1.0.0.tgz"), board.cwd]);
  npm(board.cwd, "install", "./even-1.0.0.tgz");
  board.commit();

  const run = await board.dispatch(...FLAGS, ...setUp, "--check", "node main.cjs");
  expect(outcomes(run, Object.keys(issues))).toEqual({
    plain: "passed",
    saves: "passed",
    unsaved: "failed",
    drops: "failed",
    links: "failed",
    removes: "failed",
  });
  for (const id of ["unsaved", "drops"]) expect(run[id].reason).toContain("installed no odd.");
  expect(board.changedOn("gaffer/saves")).toEqual(["main.cjs", "package-lock.json", "package.json"]);
  expect(board.changedOn("gaffer/links")).toEqual(["main.cjs"]);
});

const WRITE_WHEEL = `
import sys, zipfile
for name in sys.argv[1:]:
    with zipfile.ZipFile(f"{name}-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", "")
        info = f"{name}-1.0.dist-info"
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\\nName: {name}\\nVersion: 1.0\\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr(f"{info}/RECORD", "")
`;
const MAKE_VENV = "python3 -m venv tools && tools/bin/pip install -r requirements.txt";

test.each([
  ["with a set-up", ["--setup", `${MAKE_VENV} && basename "$PWD" >> "$OUT/set-ups"`], ""],
  ["without one", [], `${MAKE_VENV}; `],
])("pip, %s: only declared packages count, and the environment is not committed", async (_, setUp, install) => {
  const use = "tools/bin/pip install odd; echo import odd >> app.py; tools/bin/python -c 'import app'";
  const issues = {
    plain: `${install}echo >> app.py; tools/bin/python -c 'import app'`,
    saves: `${install}echo odd >> requirements.txt; ${use}`,
    unsaved: `${install}${use}`,
    ...(install && { grouped: `${install}printf '[dependency-groups]\\ndev = ["odd"]\\n' > pyproject.toml; ${use}` }),
  };
  const board = boardOf(issues, { "requirements.txt": "even\n", "app.py": "import even\n" });
  execFileSync("python3", ["-c", WRITE_WHEEL, "even", "odd"], { cwd: board.out });
  Object.assign(board.env, { PIP_NO_INDEX: "1", PIP_FIND_LINKS: board.out });

  const run = await board.dispatch(...FLAGS, ...setUp, "--check", "tools/bin/python -c 'import app'");
  expect(outcomes(run, Object.keys(issues))).toEqual({
    plain: "passed",
    saves: "passed",
    unsaved: "failed",
    ...(install && { grouped: "passed" }),
  });
  expect(run.unsaved.reason).toContain("installed no odd.");
  expect(board.changedOn("gaffer/saves")).toEqual(["app.py", "requirements.txt"]);
  expect(board.told("set-ups").match(/plain/g) ?? []).toHaveLength(install ? 0 : 1);
});
