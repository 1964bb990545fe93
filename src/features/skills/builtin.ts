// The skills that Gaffer ships. Other agents are given them too, so they name no tool that only Gaffer has.
import type { BuiltinSkill } from "./skill.ts";

const INIT_PROJECT = `Learn this project well enough to change it safely, then write a plan. Change no files in this step.

1. Read what the project says of itself: the README, any notes for contributors or agents, and the manifest. Skip what you have already been shown.
2. Find its checks: the commands for tests, types and lint. CI files are the best witness. Run the quickest one that bears on the task, so that you know what failed before you came.
3. Find the code and the tests that the task concerns, and one similar change to take as a pattern. For a bug, reproduce it.
4. Write the plan as a message, in ten lines at most: what done looks like, the files to change, the test that will show it, and what could break. With no task at hand, describe the layout, the conventions and the checks instead.

If a setting would help, such as a missing check or a deny rule, propose it in your final report. Never edit settings or hooks, and never propose anything that loosens them.

Spend in proportion: a one-line fix needs a few reads and a one-line plan. If you were given a task, do not stop at the plan: make your next tool call in the same reply.`;

const TEAM = `Implement the task, then have someone who did not write the change review it.

1. Size it up. It is small if it touches one or two files, in a way that is plain to see, and involves no security, stored data or public interface.
2. Implement it yourself, following the plan if there is one. If behaviour changes, add a test that fails without your change. Hand parts to subagents only if the task is large and the parts share no files.
3. Run the project's checks, and fix what you broke.
4. Get it reviewed.
   - Small: read the whole diff once, new files too, against the words of the task. Start no subagent.
   - Otherwise: start one fresh subagent and wait for its report. It knows nothing, so give it the task word for word and the changed files, but not your reasoning. Ask it to change nothing, to look for unmet requirements, bugs, missed edge cases and weakened tests, and to give the file, the line and a failing case for each. If you cannot start a subagent, do that review yourself as a separate pass.
5. Check each finding, fix those that are real, and run the checks again. Ask for a second review only if the fixes were large, and never for a third.
6. Report what changed, what you ran and saw, who reviewed it, and any finding that you left open.`;

/** A user can type them in any session. The model learns of them only where a contract requires them. */
export const BUILTIN_SKILLS: readonly BuiltinSkill[] = [
  {
    name: "init-project",
    description: "Learn the project, find its checks and write a plan.",
    body: INIT_PROJECT,
    modelInvocable: false,
  },
  {
    name: "team",
    description: "Implement a task, then have it reviewed independently.",
    body: TEAM,
    modelInvocable: false,
  },
];
