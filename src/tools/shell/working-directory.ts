import { foldConversation } from "../../core/log/rewind.ts";
import { defineTopic } from "../../core/log/topic.ts";
import type { ToolDependencies } from "../dependencies.ts";

/** Where the next command starts. It is in the log, so it survives a resume. */
export type WorkingDirectory = ReturnType<typeof trackWorkingDirectory>;

export function trackWorkingDirectory({ host, cwd, services }: ToolDependencies, keepsFolder: boolean) {
  const topic = defineTopic<{ path: string }>("shell_folder");
  const current = keepsFolder
    ? foldConversation(
        host.log,
        () => cwd,
        (path, entry) => topic.read(entry)?.path ?? path,
      )
    : () => cwd;
  return {
    current,
    async moveTo(path: string) {
      const old_cwd = current();
      host.log.append(topic.note({ path }));
      await services.fireHook("CwdChanged", { old_cwd, new_cwd: path });
    },
  };
}
