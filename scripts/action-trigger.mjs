// For action.yml: sets the step's output `issue` if the event asks for work. The tracker decides who may ask, so the
// rules are those of a dispatcher.
import { appendFileSync, readFileSync } from "node:fs";
import { messageOf } from "../src/core/errors.ts";
import { oneLine } from "../src/core/util/text.ts";
import { EditedIssueError } from "../src/dispatch/tracker.ts";
import { openTracker } from "../src/dispatch/trackers/index.ts";
import { forgeBoard } from "../src/platform/forges.ts";
import { gitIn } from "../src/platform/git/git.ts";
import { createProcesses } from "../src/platform/process/spawn.ts";

/** By event, how the tracker's id of its remark begins. */
const REMARK_KINDS = { issue_comment: "comment", pull_request_review: "review", pull_request_review_comment: "line" };
const ASKS_FOR_WORK = ["work", "retry", "changes"];

const { env } = process;
const event = JSON.parse(readFileSync(env.GITHUB_EVENT_PATH, "utf8"));
const processes = createProcesses(env);
const say = (level, text) => console.log(`::${level}::${oneLine(processes.redactor.redact(text), 1000)}`);

try {
  const { issue, refusal } = await decide();
  if (issue) appendFileSync(env.GITHUB_OUTPUT, `issue=${issue}\n`);
  else say("notice", `No work is started. ${refusal}`);
} catch (error) {
  say("error", messageOf(error));
  process.exitCode = 1;
}
await processes.close();

async function decide() {
  // A review of a fork's pull request comes with no secrets, and is none of Gaffer's anyway.
  if (event.pull_request && event.pull_request.head.repo?.id !== event.repository.id)
    return { refusal: "The pull request is from a fork." };
  const board = forgeBoard("github", env.GITHUB_REPOSITORY, { label: env.LABEL }, env);
  if (!env.LABEL.trim()) throw new Error("The input label is empty.");
  const tracker = await openTracker(board, { processes, warn: (text) => say("warning", text) });
  const id = await issueIdIn(tracker);
  if (!id) return { refusal: "This is not an open pull request of Gaffer's." };
  const refusal = await whyNotAsked(tracker, id);
  if (refusal) return { refusal };

  const issue = await tracker.get(id).catch((error) => {
    if (error instanceof EditedIssueError) return error;
    throw error;
  });
  if (issue instanceof EditedIssueError) return { refusal: issue.message };
  if (!issue) return { refusal: `Issue ${id} is closed, or no one with write access has labelled it ${env.LABEL}.` };
  await requireBaseCheckedOut();
  return { issue: `${tracker.name}/issues/${id}` };
}

async function issueIdIn({ forge }) {
  if (event.issue && !event.issue.pull_request) return String(event.issue.number);
  const { number } = event.pull_request ?? event.issue;
  const pull = (await forge.reviews.openPulls()).find(({ id }) => id === String(number));
  return /^gaffer\/(\d+)$/.exec(pull?.branch)?.[1];
}

async function whyNotAsked({ forge }, id) {
  const kind = REMARK_KINDS[env.GITHUB_EVENT_NAME];
  if (!kind) {
    const isMarking = event.action === "labeled" && event.label.name.toLowerCase() === env.LABEL.toLowerCase();
    return isMarking ? undefined : `The label ${env.LABEL} was not added.`;
  }
  if (!["created", "submitted"].includes(event.action)) return "Only a new comment or review counts.";
  // These are the remarks of people with write access, and no one else's.
  const remarks = await forge.reviews.remarks(id, `gaffer/${id}`);
  const remark = remarks.find((one) => one.id === `${kind}-${(event.comment ?? event.review).id}`);
  return ASKS_FOR_WORK.includes(remark?.request) ? undefined : "No one with write access has asked for work here.";
}

/** Gaffer trusts the checkout's settings. For a review, actions/checkout takes the pull request unless told otherwise. */
async function requireBaseCheckedOut() {
  const { code, stdout } = await gitIn(processes, process.cwd()).attempt(["symbolic-ref", "-q", "HEAD"]);
  if (code !== 0 || stdout.startsWith("refs/heads/gaffer/"))
    throw new Error("The base branch must be checked out. Name it in the input ref of actions/checkout.");
}
