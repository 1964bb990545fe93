// `/init`: asks the model for the project's instruction file.
import { join, relative } from "node:path";
import { findProject } from "../../config/locations.ts";
import type { Host } from "../../core/extension.ts";
import { isFile, isInside, withParents } from "../../platform/files/files.ts";
import { realIfPresent } from "../../platform/files/real-path.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { userHome } from "../../platform/state/state.ts";

/** In the order in which they count: AGENTS.md is read only where there is no CLAUDE.md. */
const NAMES = ["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"];

const GUIDANCE = `The file goes into the prompt of every later session here, so each line has to save a newcomer a mistake or a search.

Find out first. Read the README, the manifest, the CI files, any notes for contributors or for other agents, and a little of the code and its tests.

Then write down:
- The commands that install, build, lint and test, and the one that runs a single test. Take them from the project's own files, and invent none.
- How the parts fit together, where no single file shows it.
- What this project does differently from others in its language: conventions, generated files that must not be edited, steps that are easy to forget.

Leave out what a listing of the folder shows, advice that suits any project, and all secrets. Point to a document instead of copying it. Aim for under 60 lines.

Change no other file. In your reply, say what you wrote, and which of the commands you have not run.`;

export function init(host: Host, wishes: string, env: Environment): undefined {
  const parts = [taskIn(host.identity.cwd, env), GUIDANCE, wishes && `The user adds: ${wishes}`];
  host.inbox.push({ source: "user", content: `/init ${wishes}`.trim(), passive: true });
  host.inbox.push({ source: "skill:init", content: parts.filter(Boolean).join("\n\n") });
  return undefined;
}

/** The harness picks the file, since a new one beside the old could hide it from every later session. */
function taskIn(cwd: string, env: Environment): string {
  const { root, main } = findProject(cwd, env);
  const folders = withParents(cwd).filter((folder) => isInside(root, folder));
  // The user's own file goes into the sessions of every project.
  const usersOwn = join(realIfPresent(userHome(env)), ".claude/CLAUDE.md");
  const paths = folders.flatMap((folder) => NAMES.map((name) => join(folder, name)));
  const candidates = paths.filter((path) => path !== usersOwn);
  const existing = candidates.find(isFile);
  if (existing) {
    return (
      `Improve this project's instruction file, ${existing}. Read it first, and create no second one. Keep its ` +
      "authors' rules and wording, correct what is no longer true, and add what is missing. If it only imports " +
      "another file with @, improve that file instead."
    );
  }
  // A linked worktree uses the main checkout's file until it has one of its own.
  for (const path of candidates) {
    const original = join(main ?? root, relative(root, path));
    if (isFile(original)) return `Write this project's instruction file, ${path}. Start from a copy of ${original}.`;
  }
  return `Write this project's instruction file, ${join(cwd, "CLAUDE.md")}.`;
}
