// The pickers of `/model` and `/effort`, `/copy` and `/status`. Their code loads when one is first typed.
import { parseCommand, topics } from "../sdk/index.ts";
import type { Part, PartContext } from "./part.ts";

export function everydayPart(context: PartContext): Part {
  const { session, feed } = context;
  const pickers = () => import("./dialogs/pickers.ts");
  /** A skill of the user's keeps its name. */
  const isSkill = (name: string) => parseCommand(`/${name}`, session.commands())?.command?.scope !== undefined;

  /** With no argument and nothing picked, the session's command only reports. */
  async function set(setting: "model" | "effort", typed: string): Promise<void> {
    const value = typed || (await (await pickers()).PICKERS[setting](context));
    feed.say((await session.command(`/${setting} ${value ?? ""}`)) ?? "");
  }

  const copy = {
    name: "copy",
    description: "Copy the model's last reply to the clipboard",
    handle: async () => (await import("./copy.ts")).copyLastReply(context),
  };
  let sessionName: string | undefined;
  const status = {
    name: "status",
    description: "Show the version, session, folder, model, effort, mode and check",
    handle: async () => (await import("./session-facts.ts")).showSessionFacts(context, sessionName),
  };
  return {
    commands: [copy, status].filter(({ name }) => !isSkill(name)),
    onEvent(event) {
      sessionName = topics.sessionName.read(event)?.name ?? sessionName;
    },
    handlers: {
      model: (name) => set("model", name),
      ...(!isSkill("effort") && { effort: (level: string) => set("effort", level) }),
    },
  };
}
