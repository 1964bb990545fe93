// A command that the model waits for, until it ends or the user sends it to the background.

import type { Services } from "../../core/services.ts";
import { clampDelay } from "../../core/util/abort.ts";
import type { Exit, Running, StopCause } from "./command.ts";

export interface Foreground {
  callId: string;
  command: string;
  cwd: string;
  /** The call's own time limit. Without one, a check has the check's, and any other command the default. */
  timeoutMs: number | undefined;
  /** Fires when the user sends it to the background. Its time limit is then lifted. */
  detached: AbortSignal;
  onData(chunk: Uint8Array): void;
  /** Starts it as an ordinary command. */
  start(signal: AbortSignal): Promise<Running>;
}

/** What a shell reports of a process that TERM ended. */
const STOPPED = 143;

/** Runs it as the gate's check if it is one, and otherwise as an ordinary command. */
export function runInForeground(services: Pick<Services, "runAsCheck">, job: Foreground): Running {
  const stopping = new AbortController();
  const { signal } = stopping;
  let ordinary: Running | undefined;

  async function asCheck(): Promise<Exit | undefined> {
    const { callId, command, cwd, timeoutMs, detached, onData } = job;
    const onTimeout = () => detached.aborted || stopping.abort("timeout");
    const timer = timeoutMs === undefined ? undefined : setTimeout(onTimeout, clampDelay(timeoutMs));
    try {
      const result = await services.runAsCheck?.(command, { callId, cwd, signal, detached, onOutput: onData });
      return result && { code: result.exit_code, stopped: result.timed_out && "timeout", limitMs: result.duration_ms };
    } catch (error) {
      if (!signal.aborted) throw error;
      return { code: STOPPED, stopped: signal.reason, limitMs: timeoutMs };
    } finally {
      clearTimeout(timer);
    }
  }

  async function asOrdinary(): Promise<Exit> {
    try {
      ordinary = await job.start(signal);
    } catch (error) {
      if (!signal.aborted) throw error;
      return { code: STOPPED, stopped: signal.reason, limitMs: job.timeoutMs };
    }
    if (signal.aborted) void ordinary.stop(signal.reason);
    return ordinary.done;
  }

  return {
    done: asCheck().then((exit) => exit ?? asOrdinary()),
    async stop(cause: StopCause) {
      stopping.abort(cause);
      await ordinary?.stop(cause);
    },
  };
}
