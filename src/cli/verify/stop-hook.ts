// The gate as a Stop hook of Claude Code, where exit 2 sends the model back with stderr.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import * as z from "zod";
import { messageOf } from "../../core/errors.ts";
import type { Entry } from "../../core/log/log.ts";
import { hashOf } from "../../core/util/hash.ts";
import { statAt } from "../../platform/checkpoints/file-state.ts";
import { entriesOf, readText, writeAtomically } from "../../platform/files/files.ts";
import { readLogFile } from "../../platform/state/log-file.ts";
import {
  decideWithUnaccepted,
  describeVerification,
  deservesAnotherRound,
  feedbackOn,
  forgetUnaccepted,
  freshness,
  holdsUnaccepted,
  needsComparison,
  type Rounds,
  record,
  VERDICTS,
  type VerifyRequest,
  writingCalls,
} from "../../verification/index.ts";
import { EXIT } from "../exit-code.ts";
import { complain, inform, printJson } from "../output.ts";
import { changedRules, checkOfBase, withOwnRules } from "./base-rules.ts";
import { type Checkout, type VerifyFlags, withCheckout, withChecks } from "./checkout.ts";

const SEND_BACK = 2;
const WAY_OUT = "If the task cannot be done, say so, with the reason.";

const eventSchema = () =>
  z.object({
    cwd: z.string().optional(),
    session_id: z.string().default(""),
    transcript_path: z.string().nullish(),
    stop_hook_active: z.boolean().default(false),
  });
type StopEvent = z.infer<ReturnType<typeof eventSchema>>;

/** What is kept between the stops of one session. */
interface HookState extends Rounds {
  version: 1;
  base?: string;
  /** The tree at which the session was last allowed to stop. */
  settled?: string;
}

export async function stopHook(flags: VerifyFlags): Promise<number> {
  try {
    const event = await readEvent();
    // The event's folder follows the model's `cd`, so the project's comes first.
    const folder = process.env.CLAUDE_PROJECT_DIR || event.cwd || ".";
    const transcript =
      event.transcript_path && existsSync(event.transcript_path) ? readTranscript(event.transcript_path) : [];
    // Without a transcript that can be read, the session may have done anything.
    const hasReplies = transcript.some((entry) => entry.type === "assistant");
    if (hasReplies && (await writingCalls(transcript, folder)).length === 0) return EXIT.ok;
    return await withCheckout(folder, (checkout) => verifyStop(checkout, flags, event, transcript));
  } catch (error) {
    // Bad usage must not exit 2 here: the model would be sent back, again and again, for what only the user can mend.
    complain(messageOf(error));
    return EXIT.unfinished;
  }
}

async function verifyStop(checkout: Checkout, flags: VerifyFlags, event: StopEvent, transcript: Entry[]) {
  const startedAt = transcript.find((entry) => entry.timestamp)?.timestamp;
  const since = startedAt ? Date.parse(startedAt) : Date.now();
  const { trees, state } = checkout;
  const path = join(state.dir("workspace", "stop-hook"), `${hashOf(event.session_id)}.json`);
  const stored = readHookState(path);
  if (!event.stop_hook_active) Object.assign(stored, { rounds: 0, told: [] });
  const now = await trees.snapshot();
  if (stored.settled === now) return EXIT.ok;
  const base = (stored.base && (await trees.resolve(stored.base))) || (await startingTree(checkout, startedAt));
  const detected = base && (await checkOfBase(checkout, base, now));
  // Settings that the user had changed before the session, and not committed, are no part of the work.
  const isSessions = (file: string) => (statAt(join(trees.root, file))?.changedAt ?? Infinity) > since;
  const ownRules = base ? (await changedRules(checkout, base, now)).filter(isSessions) : [];

  return withChecks({ ...checkout, detected }, flags, async (project) => {
    const request = { ...project, base, transcript, since };
    if (ownRules.length === 0 && (await isProvenAlready(checkout, request, now))) return EXIT.ok;

    const measured = await decideWithUnaccepted(request, now);
    const { verification } = await record(withOwnRules(measured, ownRules, flags), request);
    const { success, endsWork, proven } = VERDICTS[verification.verdict];
    if (proven) await forgetUnaccepted(checkout, verification.tree);
    const again = !success && deservesAnotherRound(stored, verification, project.rounds);
    const settled = again ? undefined : await trees.snapshot();
    writeAtomically(path, JSON.stringify({ ...stored, settled, base: endsWork ? settled : base }));
    if (again) inform(feedbackOn(verification, WAY_OUT));
    else printJson({ systemMessage: describeVerification(verification) });
    return again ? SEND_BACK : EXIT.ok;
  });
}

/** The model can get an attestation from --rerun, which compares nothing. So one from this session proves no change. */
async function isProvenAlready(checkout: Checkout, request: VerifyRequest & { since: number }, now: string) {
  const { transcript, checks, base = now, since } = request;
  const commands = checks.map(({ command }) => command);
  const { status, attestation } = await freshness({ ...checkout, transcript, checks: commands });
  if (status !== "fresh" || !attestation) return false;
  if (base !== now && Date.parse(attestation.time) > since) return false;
  return !(await needsComparison(request, now)) && !(await holdsUnaccepted(checkout, now));
}

/** Claude Code keeps each subagent's calls in a file of its own, in a folder named after the session's. */
function readTranscript(path: string): Entry[] {
  const folder = join(path.replace(/\.jsonl$/, ""), "subagents");
  const ofSubagents = entriesOf(folder).filter(({ name }) => name.endsWith(".jsonl"));
  return [path, ...ofSubagents.map(({ name }) => join(folder, name))].flatMap((file) => readLogFile(file));
}

async function readEvent(): Promise<StopEvent> {
  const input = process.stdin.isTTY ? "" : await text(process.stdin);
  try {
    return eventSchema().parse(JSON.parse(input));
  } catch {
    throw new Error('--hook reads the JSON of a Stop event on stdin. By hand, use "gaffer verify --rerun".');
  }
}

function readHookState(path: string): HookState {
  const blank: HookState = { version: 1, rounds: 0, told: [] };
  try {
    const found = JSON.parse(readText(path) ?? "{}");
    return found.version === 1 ? { ...blank, ...found } : blank;
  } catch {
    // A damaged file only makes the checks run again.
    return blank;
  }
}

/** The last commit from before the session, so that committing a changed test does not make it the original. */
async function startingTree({ git, trees }: Checkout, startedAt?: string): Promise<string | undefined> {
  if (!trees.inGit) return undefined;
  const before = startedAt ? [`--before=${startedAt}`] : [];
  const { stdout } = await git.attempt(["rev-list", "-1", "--first-parent", ...before, "HEAD", "--"]);
  return trees.resolve(stdout.trim() || "HEAD");
}
