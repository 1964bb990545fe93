import { UsageError } from "../../core/errors.ts";
import type { SessionOptions } from "../../sdk/options.ts";

interface Flags {
  model?: string;
  sandbox?: SessionOptions["sandbox"];
}

export async function demoCommand(name = "board", { model, sandbox }: Flags): Promise<number> {
  if (name === "board") return (await import("../demo/board.ts")).boardTour(model, sandbox);
  if (name === "gate") return (await import("../demo/gate.ts")).gateTour(model);
  if (name === "vibe") return (await import("../demo/vibe.ts")).vibeTour(model);
  throw new UsageError(`There is no tour named "${name}". There are: board, gate, vibe.`);
}
