// The part of the feature that every session loads. The rest is loaded once there is a hook to run.

import type { Extension, ExtensionFactory } from "../../core/extension.ts";
import { notesOf } from "../../core/log/topic.ts";
import type { HookDependencies } from "./dependencies.ts";
import type { Hooks } from "./seams.ts";
import { type AddedHooks, addedHooksTopic } from "./topics.ts";

export function hooksExtension(dependencies: HookDependencies, given: readonly AddedHooks[]): ExtensionFactory {
  const { config, services } = dependencies;
  // The log may be from a session in which the project was still trusted.
  const isAllowed = ({ source }: AddedHooks) => config.trusted || source.scope !== "project";

  return (host): Extension => {
    const added = notesOf(addedHooksTopic, host.log.entries).filter(isAllowed);
    let shellFolder = host.identity.cwd;
    let loading: Promise<Hooks> | undefined;
    let started = false;

    const load = () =>
      (loading ??= import("./seams.ts").then(({ createHooks }) =>
        createHooks({ ...dependencies, host, shellFolder: () => shellFolder }, added),
      ));
    const hooks = () => (config.hooks.length + added.length > 0 || dependencies.inProcess ? load() : undefined);
    const add = (more: AddedHooks) => {
      if (!more.source.hooks || added.some((known) => JSON.stringify(known) === JSON.stringify(more))) return;
      added.push(more);
      host.log.append(addedHooksTopic.note(more));
    };

    given.filter(isAllowed).forEach(add);
    services.addHooks = (source, inherited) => {
      if (isAllowed({ source })) add({ source, inherited });
    };
    services.fireHook = async (event, fields, match) => {
      if (event === "CwdChanged" && typeof fields.new_cwd === "string") shellFolder = fields.new_cwd;
      return (await hooks())?.fireHook(event, fields, match) ?? { output: [] };
    };
    return {
      name: "hooks",
      commands: () => [
        {
          name: "hooks",
          description: "List the hooks in force",
          instant: true,
          run: async () => (await load()).list(),
        },
      ],
      async onStart() {
        started = true;
        await (await hooks())?.onStart();
      },
      onPrompt: async (prompt) => (await hooks())?.onPrompt(prompt),
      beforeTool: async (call) => (await hooks())?.beforeTool(call),
      aroundAsk: async (question, next) => (await hooks())?.aroundAsk(question, next) ?? next(question),
      afterTool: async (call, result) => (await hooks())?.afterTool(call, result),
      afterBatch: async (results) => (await hooks())?.afterBatch(results),
      onStop: async (claim) => (await hooks())?.onStop(claim),
      onEnd: async (ending) => (await hooks())?.onEnd(ending),
      close: async (reason) => (started ? (await hooks())?.close(reason) : undefined),
    };
  };
}
