// The gate as a Stop hook of Claude Code, where exit 2 sends the model back with stderr.
import { join } from "node:path";
import { text } from "node:stream/consumers";
import * as z from "zod";
import { messageOf } from "../../core/errors.ts";
import { hashOf } from "../../core/util/hash.ts";
import {
  attest,
  describeVerification,
  deservesAnotherRound,
  feedbackOn,
  freshness,
  type Rounds,
  touchesTests,
  verify,
} from "../../features/gate/index.ts";
import { readText, writeAtomically } from "../../platform/files.ts";
import { EXIT } from "../exit-code.ts";
import { complain, inform, printJson } from "../output.ts";
import { type Checkout, type ProjectChecks, type VerifyFlags, withCheckout, withChecks } from "./checkout.ts";
import { readTranscript } from "./transcript.ts";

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
interface Memory extends Rounds {
  version: 1;
  base?: string;
  /** The tree at which the session was last allowed to stop. */
  settled?: string;
}

export async function stopHook(flags: VerifyFlags): Promise<number> {
  try {
    const event = await readEvent();
    const { onlyRead, startedAt } = readTranscript(event.transcript_path ?? undefined);
    if (onlyRead) return EXIT.ok;
    // The event's folder follows the model's `cd`.
    return await withCheckout(process.env.CLAUDE_PROJECT_DIR || event.cwd || ".", (checkout) =>
      withChecks(checkout, flags, (project) => judgeStop(checkout, project, event, startedAt)),
    );
  } catch (error) {
    // Bad usage must not exit 2 here: the model would be sent back, again and again, for what only the user can mend.
    complain(messageOf(error));
    return EXIT.unfinished;
  }
}

async function judgeStop(checkout: Checkout, project: ProjectChecks, event: StopEvent, startedAt?: string) {
  const { trees, state } = checkout;
  const path = join(state.dir("workspace", "stop-hook"), `${hashOf(event.session_id)}.json`);
  const memory = recall(path);
  if (!event.stop_hook_active) Object.assign(memory, { rounds: 0, told: [] });
  const now = await trees.snapshot();
  if (memory.settled === now) return EXIT.ok;
  const base = (memory.base && (await trees.resolve(memory.base))) || (await startingTree(checkout, startedAt));
  const work = { ...project, base, since: startedAt ? Date.parse(startedAt) : Date.now() };

  const { status } = await freshness({ ...checkout, checks: project.checks.map(({ command }) => command) });
  // An attestation from --rerun says nothing of the original tests.
  if (status === "fresh" && !(base && (await touchesTests({ ...work, trees }, base, now)))) return EXIT.ok;

  const verification = await verify(work);
  const proven = verification.verdict === "verified";
  if (proven) await attest(verification, state, trees.root, trees);
  const again = !proven && deservesAnotherRound(memory, verification, project.rounds);
  const settled = again ? undefined : await trees.snapshot();
  writeAtomically(path, JSON.stringify({ ...memory, settled, base: proven ? settled : base }));
  if (again) inform(feedbackOn(verification, WAY_OUT));
  else printJson({ systemMessage: describeVerification(verification) });
  return again ? SEND_BACK : EXIT.ok;
}

async function readEvent(): Promise<StopEvent> {
  const input = process.stdin.isTTY ? "" : await text(process.stdin);
  try {
    return eventSchema().parse(JSON.parse(input));
  } catch {
    throw new Error('--hook reads the JSON of a Stop event on stdin. By hand, use "gaffer verify --rerun".');
  }
}

function recall(path: string): Memory {
  const blank: Memory = { version: 1, rounds: 0, told: [] };
  try {
    const stored = JSON.parse(readText(path) ?? "{}");
    return stored.version === 1 ? { ...blank, ...stored } : blank;
  } catch {
    // Forgetting only makes the checks run again.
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
