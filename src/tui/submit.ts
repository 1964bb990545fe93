// What becomes of a line that the user sends.
import { existsSync } from "node:fs";
import { type InteractiveSession, messageOf, type Verification, type Workspace } from "../sdk/front-end.ts";
import type { OwnCommand } from "./commands.ts";
import type { Feed } from "./feed.ts";
import { runOwnCommand } from "./shell.ts";
import type { Status } from "./status.ts";
import type { Turns } from "./turns.ts";
import type { Ui } from "./ui.ts";

export interface SubmitContext {
  ui: Ui;
  folder: Workspace;
  interactive: InteractiveSession;
  feed: Feed;
  turns: Turns;
  status: Status;
  own: readonly OwnCommand[];
}

export async function submit(desk: SubmitContext, input: string): Promise<void> {
  const { folder, interactive, feed, turns, status, own } = desk;
  const command = /^!\s*(\S[\s\S]*)/.exec(input)?.[1];
  if (input === "!") return feed.say("Put a shell command after the !, as in !git status.", "warning");
  if (command)
    return turns.add({
      input,
      isCommand: true,
      work: (signal) => runOwnCommand(folder, interactive, feed, command, signal),
    });

  const [, name = "", args = ""] = /^\/(\S+)\s*([\s\S]*)/.exec(input) ?? [];
  const isNamed = (one: { name: string; aliases?: string[] }) => one.name === name || one.aliases?.includes(name);
  const ours = own.find(isNamed);
  const theirs = interactive.session.commands().find(isNamed);
  // A path is a fine way to begin a prompt, but a mistyped command should not cost a request.
  const isTypo = !theirs && /^[\w:-]+$/.test(name) && !name.startsWith("mcp__") && !existsSync(`/${name}`);
  // It cannot wait its turn, as the run lasts for as long as the workers that it is to stop.
  const endsDirecting = theirs?.name === "vibe" && /^off\s*$/i.test(args);
  if (!ours && !theirs?.instant && !isTypo && !endsDirecting) return turns.send(input, theirs !== undefined);

  feed.echo(input);
  try {
    if (ours) await ours.run(args);
    else if (endsDirecting) interactive.session.send(input);
    else if (isTypo) feed.say(`There is no command /${name}. /help lists them.`, "warning");
    else feed.say((await interactive.session.command(input)) ?? "");
  } catch (error) {
    feed.say(messageOf(error), "error");
  }
  status.update();
}

/** Lets a person decide on a `tests_changed` verdict. The default accepts nothing. */
export async function offerAcceptance(desk: SubmitContext, { changed_tests = [] }: Verification, signal: AbortSignal) {
  const { ui, interactive, feed } = desk;
  const options = [
    { label: "Not now", detail: "/accept-tests does it later" },
    { label: "Accept them", detail: "the work then counts as verified" },
    { label: "Show the diff first" },
  ];
  const title = `Accept the changes to ${changed_tests.length === 1 ? changed_tests[0] : "the tests"}?`;
  for (;;) {
    const chosen = (await ui.dialogs.ask({ title, options, escape: "leave them" }, signal))?.chosen[0];
    if (chosen === 1) return submit(desk, "/accept-tests");
    if (chosen !== 2) return;
    feed.echo("/diff");
    for await (const _ of interactive.session.prompt("/diff"));
  }
}
