import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { removeTree } from "../../platform/files/files.ts";
import { gitIn } from "../../platform/git/git.ts";
import { createProcesses, type Environment } from "../../platform/process/spawn.ts";

export interface Sample {
  cwd: string;
  env: Environment;
}

const GIT_ENV = {
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_AUTHOR_NAME: "Gaffer demo",
  GIT_AUTHOR_EMAIL: "demo@example.invalid",
  GIT_COMMITTER_NAME: "Gaffer demo",
  GIT_COMMITTER_EMAIL: "demo@example.invalid",
};

/** Runs a tour in a new git repository with a GAFFER_HOME of its own, and removes both afterwards. */
export async function inSample<Result>(files: Record<string, string>, tour: (sample: Sample) => Promise<Result>) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "gaffer-demo-")));
  const cwd = join(root, "sample");
  const env = { ...process.env, ...GIT_ENV, GAFFER_HOME: join(root, "state") };
  const processes = createProcesses(env);
  try {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(cwd, name)), { recursive: true });
      writeFileSync(join(cwd, name), content);
    }
    const git = gitIn(processes, cwd);
    await git.run(["init", "-b", "main"]);
    await git.run(["add", "-A"]);
    await git.run(["commit", "-m", "Start"]);
    return await tour({ cwd, env });
  } finally {
    await processes.close();
    removeTree(root);
  }
}
