// The session's sandboxes: the one that the settings ask for, and the tighter one of the mode auto.
import { messageOf } from "../../core/errors.ts";
import { createMutex } from "../../core/util/mutex.ts";
import type { Sandbox } from "../../platform/sandbox/index.ts";

export interface Openers {
  /** Absent if the settings ask for no sandbox. */
  usual?(): Promise<Sandbox>;
  /** Throws if commands would not be confined. */
  auto(): Promise<Sandbox>;
  /** Changes whenever the limits do, which are fixed when a sandbox opens. */
  limitsKey(): string;
}

export type Sandboxes = Awaited<ReturnType<typeof openSandboxes>>;

export async function openSandboxes(openers: Openers) {
  const mutex = createMutex();
  let key = openers.limitsKey();
  let usual = await openers.usual?.();
  let auto: Sandbox | undefined;
  /** One that was replaced stays open, as its commands may still run. */
  const opened: (Sandbox | undefined)[] = [usual];

  async function followLimits(): Promise<void> {
    const latest = openers.limitsKey();
    if (latest === key) return;
    usual = await openers.usual?.();
    opened.push(usual);
    // Until its successor is open, the old one serves: there is no moment without a sandbox.
    auto &&= await openers.auto().catch(() => undefined);
    opened.push(auto);
    key = latest;
  }

  return {
    usual: () => usual,
    /** Undefined until `openAuto` has succeeded. */
    auto: () => auto,
    /** Throws if the usual sandbox cannot enforce the new limits. */
    followLimits: () => mutex(followLimits),
    /** Returns why it cannot be opened, if it cannot. */
    openAuto: () =>
      mutex(async () => {
        try {
          await followLimits();
          if (!auto) {
            auto = await openers.auto();
            opened.push(auto);
          }
          return undefined;
        } catch (error) {
          return messageOf(error);
        }
      }),
    async close() {
      await mutex(async () => {
        for (const sandbox of opened) await sandbox?.processes.close();
      });
    },
  };
}
