// Commands that belong to no larger feature. Each loads its code when it is first typed.
import type { Command, Host } from "../../core/extension.ts";
import { defineTopic } from "../../core/log/topic.ts";
import { readSessionName } from "../../platform/state/sessions.ts";
import type { Assembly, Part } from "../assembly.ts";

export const sessionNameTopic = defineTopic<{ name: string }>("session-name");

/** No one types in a child or in unattended work. */
export const commandsPart: Part = (assembly) => {
  if (assembly.child || assembly.options.unattended) return [];
  return [
    (host) => {
      const commands = commandsFor(host, assembly);
      return { name: "commands", commands: () => commands, onStart: () => announceName(host) };
    },
  ];
};

function announceName({ identity, emit }: Host): void {
  const name = identity.transcriptPath && readSessionName(identity.transcriptPath);
  if (name) emit(sessionNameTopic.note({ name }));
}

function commandsFor(host: Host, { hostEnv }: Assembly): Command[] {
  return [
    {
      name: "init",
      description: "Have the model write the project's instruction file, or improve it",
      argumentHint: "[wishes]",
      scope: "builtin",
      replaceable: true,
      run: async (wishes) => (await import("../../features/instructions/init.ts")).init(host, wishes, hostEnv),
    },
    {
      name: "export",
      description: "Save the conversation as Markdown",
      argumentHint: "[file]",
      instant: true,
      replaceable: true,
      needsOwner: () => true,
      run: async (file) => (await import("../../features/export/export.ts")).exportConversation(host, file, hostEnv),
    },
    {
      name: "rename",
      description: "Name this session, to resume it by",
      argumentHint: "[name]",
      instant: true,
      replaceable: true,
      needsOwner: (name) => name !== "",
      run: async (name) => {
        const answer = (await import("../rename.ts")).rename(host, name, hostEnv);
        announceName(host);
        return answer;
      },
    },
  ];
}
