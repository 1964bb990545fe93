// Keeps the window's title, and rings or notifies when a question waits or long work has finished.
import { basename } from "node:path";
import { type Event, topics } from "../../sdk/index.ts";
import type { Part, PartContext } from "../part.ts";
import { notificationSequence } from "../terminal/signals.ts";
import { type Activity, createAttentionPolicy } from "./policy.ts";

const LOOK_MS = 200;

export function attentionPart({ app, ui, workspace, turns }: PartContext): Part {
  const { screen } = ui;
  const { env: ofSettings, preferredNotifChannel = "auto" } = workspace.settings;
  const env = { ...(app.options.env ?? process.env), ...ofSettings };
  const setsTitle = !/^(1|true|yes|on)$/i.test(env.CLAUDE_CODE_DISABLE_TERMINAL_TITLE?.trim() ?? "");
  const policy = createAttentionPolicy();
  const workers = new Set<string>();
  let name = basename(workspace.cwd);
  let isChecking = false;
  let questions = 0;
  /** How the work ended: with a verdict, or for a reason such as an error. */
  let outcome: string | undefined;
  /** When the user was told that the work has finished. The title says so until their next key. */
  let finishedAt = Number.NEGATIVE_INFINITY;
  let timer: NodeJS.Timeout | undefined;
  let closed = false;

  function activity(): Activity {
    if (questions > 0) return "question";
    return turns.busySince() !== undefined || isChecking || workers.size > 0 ? "working" : "idle";
  }

  function showTitle(): void {
    const isUnseen = finishedAt > screen.lastKeyAt();
    const state = policy.isOpen() ? (questions > 0 ? "(question) " : "(working) ") : isUnseen ? "(finished) " : "";
    if (setsTitle && !closed) screen.setTitle(`${state}${name} · Gaffer`);
  }

  function look(): void {
    const reason = policy.look(activity(), Date.now(), screen.lastKeyAt());
    const news = reason === "question" ? "has a question" : `has finished${outcome ? `: ${outcome}` : ""}`;
    if (reason) screen.signal(notificationSequence(`${name} ${news}`, preferredNotifChannel, env));
    if (reason === "finished") finishedAt = Date.now();
    showTitle();
    timer = undefined;
    if (policy.isOpen()) lookSoon();
    else outcome = undefined;
  }

  function lookSoon(): void {
    if (!closed) timer ??= setTimeout(look, LOOK_MS).unref();
  }

  function noteOutcome(event: Event): void {
    const verdict = topics.verdict.read(event)?.verification.verdict;
    if (verdict) outcome = verdict === "unchanged" ? undefined : verdict.replace("_", " ");
    if (event.type !== "terminal" || event.reason === "completed" || event.reason === "unverified") return;
    outcome = event.reason.replace("_", " ");
  }

  return {
    onInput: lookSoon,
    onEvent(event) {
      const worker = topics.worker.read(event);
      if (worker?.state === "running") workers.add(worker.id);
      else if (worker) workers.delete(worker.id);
      name = topics.sessionName.read(event)?.name ?? name;
      isChecking = topics.backgroundChecks.read(event)?.running ?? isChecking;
      noteOutcome(event);
      // Starting up sends events too, and is no work of the user's.
      if (worker || (event.type === "message" && event.entry.type === "user" && event.entry.source === "user"))
        lookSoon();
      if (event.type === "wake" || isChecking) lookSoon();
    },
    onQuestion(answered) {
      questions++;
      lookSoon();
      const done = () => questions--;
      answered.then(done, done);
    },
    render() {
      showTitle();
      return [];
    },
    close() {
      closed = true;
      clearTimeout(timer);
    },
  };
}
