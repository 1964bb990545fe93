import type { SessionOptions } from "../../sdk/options.ts";

interface Flags {
  model?: string;
  sandbox?: SessionOptions["sandbox"];
}

export async function demoCommand(
  name: "board" | "gate" | "vibe" = "board",
  { model, sandbox }: Flags,
): Promise<number> {
  if (name === "board") return (await import("../demo/board.ts")).boardTour(model, sandbox);
  if (name === "gate") return (await import("../demo/gate.ts")).gateTour(model);
  return (await import("../demo/vibe.ts")).vibeTour(model);
}
