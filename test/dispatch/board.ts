// A repository with a board beside it. Each issue's worker is a shell script of its own.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gaffer, startGaffer } from "../support/cli.ts";
import { workspace, writeFiles } from "../support/workspace.ts";

/** It passes until someone makes a file named `broken`. */
const PROJECT = { "check.sh": 'if [ -e broken ]; then echo "FAIL: it is broken"; exit 1; fi\n', "app.txt": "one\n" };

/** `issues` maps ids to a worker's script, or to `{ script, text }`. Scripts can leave word in `$OUT`. */
export function boardOf(issues, files = {}, options = {}) {
  const space = workspace({ ...PROJECT, ...files }, options);
  const out = join(space.root, "out");
  space.env.OUT = out;
  const put = (more) => {
    for (const [id, given] of Object.entries(more)) {
      const { script = given, text = `# Issue ${id}\n` } = given;
      writeFiles(space.root, { [`board/${id}.md`]: text, [`out/${id}.sh`]: script });
    }
  };
  put(issues);
  const worker =
    'echo "$GAFFER_ISSUE_ID" >> "$OUT/runs"; cat > "$OUT/$GAFFER_ISSUE_ID.prompt"; . "$OUT/$GAFFER_ISSUE_ID.sh"';
  const work = ["--worker", worker, "--retry-delay", "0", "--contract", "none", "--sandbox", "off", "--json"];
  const args = ["dispatch", "--board", join(space.root, "board"), ...work];
  const checked = (more) =>
    more.includes("--no-check") || more.includes("--trust") ? more : ["--check", "sh check.sh", ...more];
  const told = (name) => (existsSync(join(out, name)) ? readFileSync(join(out, name), "utf8") : "");
  return {
    ...space,
    put,
    told,
    work,
    out,
    tell: (name) => writeFiles(out, { [name]: "go" }),
    runs: () => told("runs").split("\n").filter(Boolean),
    start: (more = [], options) => startGaffer(space, [...args, ...checked(more)], options),
    dispatch: async (...more) => withIssues(await gaffer(space, [...args, "--once", ...checked(more)])),
    status: async () => withIssues(await gaffer(space, ["status", "--json"])),
    changedOn: (branch) => space.git("diff", "--name-only", "-z", `main...${branch}`).split("\0").filter(Boolean),
    worktrees: () => space.git("worktree", "list", "--porcelain").match(/^worktree /gm).length - 1,
  };
}

export function withIssues(run) {
  if (!run.stdout) throw new Error(`It exited with ${run.code}: ${run.stderr}`);
  return { ...run, ...Object.fromEntries(run.json().issues.map((issue) => [issue.id, issue])) };
}

/** For a worker's script: says that it has come this far, and waits to be told to go on. */
export const pause = (name) => `echo $$ > "$OUT/${name}.reached"; until [ -e "$OUT/${name}" ]; do sleep 0.05; done`;

/** Gives the checkout an upstream. Returns a function that commits files there, or with `null` deletes them. */
export function withUpstream(space) {
  const upstream = join(space.root, "upstream");
  space.git("clone", "-q", ".", upstream);
  space.git("remote", "add", "origin", upstream);
  space.git("config", "branch.main.remote", "origin");
  space.git("config", "branch.main.merge", "refs/heads/main");
  return (files) => {
    for (const [path, content] of Object.entries(files)) {
      if (content === null) space.git("-C", upstream, "rm", "-q", path);
      else writeFiles(upstream, { [path]: content });
    }
    space.git("-C", upstream, "add", "-A");
    space.git("-C", upstream, "commit", "-qm", "Change");
  };
}
