import { UsageError } from "../../core/errors.ts";
import type { SessionOptions } from "../../sdk/options.ts";

interface Flags {
  model?: string;
  sandbox?: SessionOptions["sandbox"];
}

type Tour = (model: string | undefined, sandbox: SessionOptions["sandbox"]) => Promise<number>;

const TOURS: Readonly<Record<string, () => Promise<Tour>>> = {
  board: async () => (await import("../demo/board.ts")).boardTour,
  gate: async () => (await import("../demo/gate.ts")).gateTour,
  vibe: async () => (await import("../demo/vibe.ts")).vibeTour,
};

export async function demoCommand(name = "board", flags: Flags = {}): Promise<number> {
  const load = Object.hasOwn(TOURS, name) ? TOURS[name] : undefined;
  if (!load) throw new UsageError(`There is no tour named "${name}". There are: ${Object.keys(TOURS).join(", ")}.`);
  return (await load())(flags.model, flags.sandbox);
}
