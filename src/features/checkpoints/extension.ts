// Records what each turn does to the user's files, for /diff, /undo, /redo and /rewind.
// All else loads with the first write.
import type { Command, Extension, Host } from "../../core/extension.ts";
import type { Services } from "../../core/services.ts";
import type { CheckpointOptions } from "../../platform/checkpoints/index.ts";
import { mayWrite } from "../../platform/shell/may-write.ts";
import type { Recorder } from "./recorder.ts";

export function checkpoints(host: Host, services: Services, options: CheckpointOptions): Extension {
  let recorder: Recorder | undefined;
  const load = async () => {
    const { createRecorder } = await import("./recorder.ts");
    recorder ??= createRecorder(host, options);
    return recorder;
  };
  /** By the id of a running call. */
  const endings = new Map<string, () => Promise<void>>();

  services.checkpoints = {
    beginChildCall: async (call) => (await load()).beginChildCall(call),
    beginWrite: async (write) => (await load()).beginWrite(write),
    beginChecks: async (job, ofLastTurn) => (await load()).beginChecks(job, ofLastTurn),
    refresh: async (isLast) => recorder?.refresh(isLast),
    takeOthersChanges: () => recorder?.takeOthersChanges() ?? [],
    mayHaveEdited: (path) => recorder?.mayHaveEdited(path) ?? true,
    watch(child, kind) {
      // A command that starts outside a recorded call only reads, so it need not be watched.
      if (kind === "hookOrCheck" || recorder?.isInCommand()) recorder?.watch(child);
    },
  };
  const commands = commandsOf(host, services, load);

  return {
    name: "checkpoints",
    commands: () => commands,
    // The turn begins here and not in `beforeRun`, because PreToolUse hooks run in between and can write.
    async judge(call) {
      if (host.promptId && !recorder?.isBusy() && (await mayWrite(call))) await (await load()).beginTurn();
      return undefined;
    },
    async beforeRun(call) {
      if (host.promptId && (await mayWrite(call))) endings.set(call.id, await (await load()).beginCall(call));
    },
    async afterTool({ id }) {
      const end = endings.get(id);
      endings.delete(id);
      await end?.();
      return undefined;
    },
    async onEnd() {
      await recorder?.endRun();
      return undefined;
    },
    close: () => recorder?.close(),
  };
}

function commandsOf(host: Host, services: Services, load: () => Promise<Recorder>): Command[] {
  return [
    {
      name: "diff",
      description: "Show what this session changed",
      run: async () => (await import("./diff.ts")).showDiff(host, await load()),
    },
    {
      name: "undo",
      description: "Put back the files that the last turn changed",
      argumentHint: "[all]",
      run: async (args) => (await import("./undo.ts")).undo(host, await load(), args),
    },
    {
      name: "redo",
      description: "Take back the last /undo",
      run: async () => (await import("./undo.ts")).redo(host, await load()),
    },
    {
      name: "rewind",
      description: "Put the conversation, the files or both back to before an earlier turn",
      argumentHint: "[number] [both|conversation|files] [all]",
      isInstant: (args) => /^\d*$/.test(args),
      run: async (args) => (await import("./rewind.ts")).rewind({ host, services, recorder: await load() }, args),
    },
  ];
}
