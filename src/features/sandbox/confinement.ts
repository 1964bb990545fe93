// Decides, for each command and check, whether it starts in the sandbox of the mode auto.
// What was let through because it would be confined stays confined, even if the mode changes before it starts.
import { AsyncLocalStorage } from "node:async_hooks";
import type { Extension, ExtensionFactory, Host } from "../../core/extension.ts";
import { fold } from "../../core/log/log.ts";
import { textOf, toContent } from "../../core/model/message.ts";
import type { Services } from "../../core/services.ts";
import type { Call } from "../../core/tools/call.ts";
import { modeTopic } from "../../core/tools/permission-mode.ts";
import type { Tool } from "../../core/tools/tool.ts";
import type { Child, Processes } from "../../platform/process/spawn.ts";
import type { Sandboxes } from "./sandboxes.ts";
import { ADVICE, asksToLeave, mayHaveMetLimit, withWayOut } from "./shell-tool.ts";

export interface ConfinementOptions {
  sandboxes: Sandboxes;
  /** Starts programs when there is no sandbox at all. */
  plain: Processes;
  services: Services;
  hasNetwork: boolean;
  /** Tries the system's sandbox without opening one. */
  works(): Promise<boolean>;
  /** Called before a tool call runs in a sandbox. */
  onSandboxedCall(): void;
}

function refuse(): never {
  throw new Error("Not run: the mode auto has no sandbox.");
}

export function createConfinement(options: ConfinementOptions) {
  const { sandboxes, plain, services, hasNetwork, works } = options;
  let isAuto = () => false;
  const isOn = () => isAuto() || services.inherited?.().confined === true;
  /** Set until the user next speaks in another mode: till then, the checks would run code that no one approved. */
  let hasUnapprovedWork = false;
  /** The inputs of the calls that were judged while it was on. */
  const heldInputs = new WeakSet<object>();
  const shellTools = new WeakSet<Tool>();
  /** Where the running call's programs start. It is cleared at the call's end, as later work can inherit it. */
  const currentCall = new AsyncLocalStorage<{ place?: "inside" | "outside" }>();
  const runningOutside = new Set<Child>();
  const toStopOnEntering = new Set<Pick<Child, "stop"> & { exited: Promise<unknown> }>();

  const usual = () => sandboxes.usual()?.processes ?? plain;
  /** Until its sandbox is open, nothing that should be confined can start. */
  const inAuto = (): Processes => sandboxes.auto()?.processes ?? { ...usual(), spawn: refuse, forCopy: refuse };
  const isConfined = (byDefault: boolean) => {
    const place = currentCall.getStore()?.place;
    return place ? place === "inside" : byDefault;
  };

  function choosing(confines: () => boolean): Processes {
    const chosen = () => (isConfined(confines()) ? inAuto() : usual());
    return {
      ...plain,
      get env() {
        return chosen().env;
      },
      get forCopy() {
        return chosen().forCopy;
      },
      spawn(program) {
        const processes = chosen();
        const child = processes.spawn(program);
        if (processes === plain) {
          const forget = () => runningOutside.delete(child);
          runningOutside.add(child);
          child.exited.then(forget, forget);
        }
        return child;
      },
    };
  }

  async function open(): Promise<string | undefined> {
    const problem = await sandboxes.openAuto();
    if (problem) return problem;
    for (const program of toStopOnEntering) {
      await Promise.allSettled([program.stop(), program.exited]);
      toStopOnEntering.delete(program);
    }
    return undefined;
  }

  async function prepare(): Promise<undefined> {
    if (isOn()) await open();
    else if (hasUnapprovedWork) await sandboxes.openAuto();
    await sandboxes.followLimits();
    return undefined;
  }

  services.sandbox = {
    works,
    isOn,
    open,
    stopOnEntering(program) {
      if (!isOn()) toStopOnEntering.add(program);
    },
    followLimits: sandboxes.followLimits,
    runningOutside: () => runningOutside.size,
    async placeOf({ tool, input, hypothetical }) {
      await prepare();
      if (!hypothetical) hasUnapprovedWork ||= isOn();
      if (!shellTools.has(tool)) return undefined;
      if (asksToLeave(input)) return "outside";
      if (!isOn()) return "usual";
      hasUnapprovedWork = true;
      heldInputs.add(input);
      return "inside";
    },
  };

  function placed(tool: Tool): Tool {
    const wrapped: Tool = {
      ...tool,
      async run(input, context) {
        const given = input as Call["input"];
        const isInside = heldInputs.has(given) || isOn();
        if (!isInside && !asksToLeave(given)) return tool.run(input, context);
        if (isInside) heldInputs.add(given);
        const store: { place?: "inside" | "outside" } = { place: asksToLeave(given) ? "outside" : "inside" };
        try {
          return await currentCall.run(store, () => tool.run(input, context));
        } finally {
          store.place = undefined;
        }
      },
    };
    shellTools.add(wrapped);
    return wrapped;
  }

  /** Wraps the built-in tools. Only their shell is known to start its commands here, so no other is trusted to. */
  function withShell(builtinTools: ExtensionFactory): ExtensionFactory {
    return (host) => {
      const extension = builtinTools(host);
      const usualTools = (extension.tools?.() ?? []).map((tool) => (tool.display?.isCommand ? placed(tool) : tool));
      let autoTools: Tool[] | undefined;
      const forAuto = (tool: Tool) => {
        if (!shellTools.has(tool)) return tool;
        const extended = withWayOut(tool, hasNetwork);
        shellTools.add(extended);
        return extended;
      };
      return { ...extension, tools: () => (isOn() ? (autoTools ??= usualTools.map(forAuto)) : usualTools) };
    };
  }

  function extension({ log }: Host): Extension {
    // The model can enter plan mode by itself, so that must not lift the sandbox.
    isAuto = fold(log, false, (wasAuto, entry) => {
      const mode = modeTopic.read(entry);
      return mode && mode !== "plan" ? mode === "auto" : wasAuto;
    });
    return {
      name: "confinement",
      async onStart() {
        await services.followParent?.();
        await prepare();
      },
      onPrompt() {
        hasUnapprovedWork &&= isOn();
        return prepare();
      },
      async beforeRun() {
        await prepare();
        if (isOn() || hasUnapprovedWork || sandboxes.usual()?.backend) options.onSandboxedCall();
        return undefined;
      },
      onStop: prepare,
      afterTool({ input }, result) {
        const wasInside = heldInputs.has(input) && !asksToLeave(input);
        if (!wasInside || !result.isError || !mayHaveMetLimit(textOf(result.content))) return undefined;
        return { ...result, content: toContent(`${textOf(result.content)}\n${ADVICE}`) };
      },
      close: sandboxes.close,
    };
  }

  return {
    extension,
    withShell,
    commands: choosing(isOn),
    /** A verification that begins in the sandbox ends there. */
    forChecks(): Processes {
      const beganInside = isOn() || hasUnapprovedWork;
      return choosing(() => beganInside || isOn() || hasUnapprovedWork);
    },
  };
}
