// A repository on a forge, a dispatcher for it, and the people who review its pull requests.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { gaffer, startGaffer } from "../support/cli.ts";
import { workspace, writeFiles } from "../support/workspace.ts";

/** The check passes while every word of `needs.txt` is a file. */
export const PROJECT = {
  "check.sh": 'for name in $(cat needs.txt); do test -e "$name" || { echo "FAIL: no $name"; exit 1; }; done\n',
  "needs.txt": "app.txt\n",
  "app.txt": "one\n",
};

/** The nth worker keeps its prompt as `$OUT/n.prompt`, and runs `$OUT/n.sh`. */
const WORKER = 'echo >> "$OUT/runs"; n=$(grep -c "" "$OUT/runs"); cat > "$OUT/$n.prompt"; . "$OUT/$n.sh"';
const WORK = ["--worker", WORKER, "--check", "sh check.sh", "--contract", "none", "--sandbox", "off"];

/** `place` has a forge's `repo`, a checkout `space`, the git address `remote` and the `board`'s flags. */
export function inReview({ repo, space, remote, board }, { flags = [], settings = {} } = {}) {
  const out = join(space.root, "out");
  Object.assign(space.env, repo.env, { OUT: out });
  writeFiles(out, { runs: "" });
  const told = (name) => (existsSync(join(out, name)) ? readFileSync(join(out, name), "utf8") : "");
  const person = workspace({}, { git: false });
  person.git("clone", "-q", remote, ".");
  const tipOf = (branch) => person.git("ls-remote", "origin", `refs/heads/${branch}`).split("\t")[0];
  const args = (more = {}) => [
    ...["dispatch", ...board, ...WORK, "--attempts", "1", "--retry-delay", "0", "--json", ...flags],
    ...["--settings", JSON.stringify({ dispatch: { pollInterval: 0.5, ...settings, ...more } })],
  ];
  let scripts = 0;
  return {
    repo,
    space,
    person,
    out,
    told,
    tipOf,
    args,
    runs: () => told("runs").length,
    lastPrompt: () => told(`${told("runs").length}.prompt`),
    /** The script of the next worker that has none yet. */
    nextWorker: (script) => writeFiles(out, { [`${++scripts}.sh`]: script }),
    start: (more) => startGaffer(space, args(more)),
    /** Returns the first issue that it reports, with the run's stderr. */
    async dispatch(more) {
      const run = await gaffer(space, [...args(more), "--once"]);
      expect(run.stdout, run.stderr).toMatch(/^\{/);
      return { ...run.json().issues[0], stderr: run.stderr };
    },
    /** A person commits files to a branch, or with `null` deletes them. */
    push(branch, files) {
      person.git("fetch", "-q", "origin", branch);
      person.git("checkout", "-q", "--detach", "FETCH_HEAD");
      for (const [path, content] of Object.entries(files)) {
        if (content === null) person.git("rm", "-q", path);
        else writeFiles(person.cwd, { [path]: content });
      }
      person.git("add", "-A");
      person.git("commit", "-qm", "A person's change");
      person.git("push", "-q", "origin", `HEAD:refs/heads/${branch}`);
      return person.git("rev-parse", "HEAD");
    },
    fileOn(branch, path) {
      person.git("fetch", "-q", "origin", branch);
      return person.git("show", `FETCH_HEAD:${path}`);
    },
    statusOf: async (branch) => (await repo.statusesOn(tipOf(branch))).find(({ context }) => context === "gaffer"),
    /** Gaffer's own comments on an issue or pull request. */
    repliesOn: async (id) => (await repo.commentsOn(id)).filter((body) => body.startsWith("<!-- gaffer:")),
  };
}
