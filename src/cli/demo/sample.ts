import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { gitIn } from "../../platform/git/git.ts";
import { createProcesses, type Environment } from "../../platform/process/spawn.ts";

export interface Sample {
  root: string;
  cwd: string;
  env: Environment;
}

const AUTHOR = { NAME: "Gaffer demo", EMAIL: "demo@example.invalid" };

/** Runs a tour in a new git repository with a GAFFER_HOME of its own, and removes both afterwards. */
export async function inSample<Result>(files: Record<string, string>, tour: (sample: Sample) => Promise<Result>) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "gaffer-demo-")));
  const cwd = join(root, "sample");
  const env: Record<string, string | undefined> = { ...process.env, GAFFER_HOME: join(root, "state") };
  env.GIT_CONFIG_GLOBAL = "/dev/null";
  for (const [key, value] of Object.entries(AUTHOR)) env[`GIT_AUTHOR_${key}`] = env[`GIT_COMMITTER_${key}`] = value;
  const processes = createProcesses(env);
  try {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(cwd, name)), { recursive: true });
      writeFileSync(join(cwd, name), content);
    }
    const git = gitIn(processes, cwd);
    for (const args of [
      ["init", "-b", "main"],
      ["add", "-A"],
      ["commit", "-m", "Start"],
    ])
      await git.run(args);
    return await tour({ root, cwd, env });
  } finally {
    await processes.close();
    rmSync(root, { recursive: true, force: true });
  }
}
