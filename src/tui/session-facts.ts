// `/status`: what this session is, and what it runs with.
import { version } from "../sdk/index.ts";
import type { PartContext } from "./part.ts";

/** `name` is the one that `/rename` gave. */
export async function showSessionFacts({ workspace, session, feed }: PartContext, name?: string): Promise<void> {
  const facts = {
    Version: version(),
    Session: session.id,
    Name: name ?? "none; /rename gives one",
    Folder: workspace.shortPath(workspace.cwd),
    Model: session.model.id,
    Effort: session.effort ?? "auto",
    Mode: session.mode,
    Check: await session.command("/checks"),
  };
  const lines = Object.entries(facts).map(([label, value]) => `${label.padEnd(9)}${value}`);
  feed.say(lines.join("\n"));
}
