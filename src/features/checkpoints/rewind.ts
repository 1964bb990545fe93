// The command /rewind: lists the points to go back to, shows what going back would do, and does it.
import { UsageError } from "../../core/errors.ts";
import type { Host } from "../../core/extension.ts";
import { withoutWithdrawn } from "../../core/log/conversation.ts";
import type { Entry } from "../../core/log/log.ts";
import { record } from "../../core/run/input.ts";
import type { Services } from "../../core/services.ts";
import { count, listOf } from "../../core/util/text.ts";
import { filesRestored } from "../../platform/checkpoints/topics.ts";
import { describeLeft, describePlanned, describeWritten, isAboutAFile, namesIn } from "./messages.ts";
import { endsRun, isPrompt, type RewindPoint, rewindPoints } from "./points.ts";
import type { Recorder } from "./recorder.ts";
import { planRevert, revert } from "./revert.ts";
import { newsOfMode, rewindConversation } from "./rewind-conversation.ts";
import { laterChanges } from "./rewind-files.ts";

type Target = "both" | "conversation" | "files";

interface Request {
  point: RewindPoint;
  target: Target;
  includeUncertain: boolean;
}

export interface RewindContext {
  host: Host;
  services: Services;
  recorder: Recorder;
}

const MAX_FILES_LISTED = 5;
const UNRECORDED = "Gaffer was killed in a run since then. Changes that it had not yet recorded do not go back.";
const WENT_BACK: Record<Target, string> = {
  both: "The conversation and the files went",
  conversation: "The conversation went",
  files: "The files went",
};

export async function rewind(context: RewindContext, args: string): Promise<string> {
  const { log, identity } = context.host;
  const points = rewindPoints({ entries: log.entries, cwd: identity.cwd });
  if (args === "") return list(points);
  const [, number, target, all] = /^(\d+)(?:\s+(both|conversation|files)(\s+all)?)?$/.exec(args.toLowerCase()) ?? [];
  if (!number) {
    const usage = 'a number from its list, and then "both", "conversation" or "files"';
    throw new UsageError(`/rewind takes ${usage}, not ${JSON.stringify(args)}.`);
  }
  const point = points[Number(number) - 1];
  if (!point) throw new UsageError(`There is no number ${number} to go back to. /rewind lists what there is.`);
  if (!target) return preview(context, point, points);
  // This is no error, which would end the run that the command was sent into.
  const obstacle = whatIsAtWork(context);
  if (obstacle) return `Nothing was rewound: ${obstacle}`;
  const request = { point, target: target as Target, includeUncertain: all !== undefined };
  return context.host.rewind(() => goBack(context, request));
}

function list(points: readonly RewindPoint[]): string {
  if (points.length === 0) return "There is nothing to rewind.";
  const rows = points.map(({ number, title, files }) => {
    const changed = files.length > 0 ? listOf(files, MAX_FILES_LISTED) : "no file changed";
    return `${number}. ${title} · ${changed}`;
  });
  return [...rows, '"/rewind <number>" shows what going back to before that one would do.'].join("\n");
}

function preview({ host, recorder }: RewindContext, point: RewindPoint, points: readonly RewindPoint[]): string {
  const { number, prompt } = point;
  const { cwd } = host.identity;
  const { steps, skipped, wasKilled } = laterChanges(entriesSince(host, point));
  const planned = planRevert(recorder.checkpoints, steps);
  const files = [...describePlanned(planned.changes, cwd), ...describeLeft(planned, skipped, cwd)];
  const turns = points.slice(number - 1).filter((one) => one.prompt !== undefined).length;
  const leaving = `${count(turns, "turn")} would leave the conversation.`;
  const returning = "The conversation would be as it was then.";
  const all = planned.uncertain.length > 0 ? ' Add "all" to put back the uncertain files too.' : "";
  return [
    `Back to before ${nameOf(point)}:`,
    prompt === undefined ? [returning, ...(turns > 0 ? [leaving] : [])].join(" ") : leaving,
    ...(files.length > 0 ? files : ["No file would change."]),
    ...(wasKilled ? [UNRECORDED] : []),
    `"/rewind ${number} both" does it. So does "conversation" or "files", for that alone.${all}`,
  ].join("\n");
}

function whatIsAtWork({ host, services, recorder }: RewindContext): string | undefined {
  if (services.children?.isAtWork()) return "workers are at work. Wait for them, or stop them with /kill.";
  const entries = withoutWithdrawn(host.log.entries);
  const ofThisRun = entries.slice(entries.findLastIndex(endsRun) + 1);
  const isInTurn = recorder.isBusy() || ofThisRun.some((entry) => isPrompt(entry) || entry.type === "assistant");
  return isInTurn ? "a run is at work. Wait for its end, or interrupt it." : undefined;
}

async function goBack(context: RewindContext, { point, target, includeUncertain }: Request): Promise<string> {
  const { host, recorder } = context;
  const { log, identity } = host;
  await recorder.endTurn();
  const { steps, skipped, wasKilled } = laterChanges(entriesSince(host, point));
  const reverted =
    target === "conversation"
      ? planRevert(recorder.checkpoints, steps, { includeUncertain: true })
      : await revert(recorder.checkpoints, steps, { includeUncertain });
  const { changes, changedSince, uncertain, failures } = reverted;
  const unrecorded = skipped.filter(({ reason }) => reason !== "others").map(({ path }) => path);
  const left = [...changedSince, ...uncertain, ...failures.keys(), ...unrecorded];

  if (target !== "files") rewindConversation(host, point);
  if (target !== "conversation") {
    const isPartial = left.length > 0 || wasKilled;
    log.append(filesRestored.note({ action: "rewind", before: point.uuid, changes, isPartial }));
  }
  const written = target === "conversation" ? [] : describeWritten(changes, identity.cwd);
  const stayed = target === "conversation" ? changes.filter(isAboutAFile).map(({ path }) => path) : [];
  const differing = namesIn(identity.cwd, [...stayed, ...left]);
  const news = [newsOfFiles(point, target, written, differing), target !== "files" && newsOfMode(host)].filter(Boolean);
  // Logged at once, since a headless session closes before its next request.
  if (news.length > 0) record(host, { source: "rewind", content: news.join(" ") });

  const ownNumber = rewindPoints({ entries: log.entries, cwd: identity.cwd }).length;
  const aboutFiles =
    target === "conversation"
      ? ["The files stay as they are."]
      : [...(written.length > 0 ? written : ["No file changed."]), ...describeLeft(reverted, skipped, identity.cwd)];
  return [
    `${WENT_BACK[target]} back to before ${nameOf(point)}.`,
    ...aboutFiles,
    ...(wasKilled && target !== "conversation" ? [UNRECORDED] : []),
    `"/rewind ${ownNumber} ${target}" takes this back.`,
  ].join("\n");
}

/** Says where the files no longer match the conversation. `differing` names those that are not as at the point. */
function newsOfFiles(point: RewindPoint, target: Target, written: string[], differing: string): string | undefined {
  if (target !== "files") {
    const opening = "The user went back to this point of the conversation, and you no longer see what followed.";
    return differing
      ? `${opening} These files did not go back, so read them before you use them: ${differing}.`
      : undefined;
  }
  if (written.length === 0) return undefined;
  const when = point.prompt === undefined ? "an earlier rewind" : `their message ${nameOf(point)}`;
  const opening = `The user put the files back as they were before ${when}. The conversation did not go back.`;
  return [opening, ...written, ...(differing ? [`Not put back: ${differing}.`] : [])].join(" ");
}

const nameOf = ({ title, prompt }: RewindPoint) => (prompt === undefined ? `the ${title.slice(1, -1)}` : `"${title}"`);

function entriesSince({ log }: Host, { uuid }: RewindPoint): readonly Entry[] {
  return log.entries.slice(log.entries.findIndex((entry) => entry.uuid === uuid));
}
