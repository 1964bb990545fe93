// The parts of a project's skills, commands and agents that need trust.
import { type Definition, readDefinitions } from "../definitions/read.ts";
import type { Config, Withheld } from "../types.ts";
import { isHarmlessModel } from "./models.ts";

/** A fenced block that opens with ```!, or !`command` at the start of a line or after a space. */
export const INLINE_SHELL = /^[ \t]*```![ \t]*\n([\s\S]*?)\n[ \t]*```|(?<=^|\s)!`([^`\n]+)`/gm;

export function isRestricted({ scope }: Pick<Definition, "scope">, { trusted }: Pick<Config, "trusted">): boolean {
  return scope === "project" && !trusted;
}

export async function withheldDefinitions(config: Config): Promise<Withheld[]> {
  const ofProject = config.folders.filter(({ scope }) => scope === "project");
  // What is wrong with these files is reported when they are loaded for use.
  const definitions = await readDefinitions(ofProject, config, { problems: [], remarks: [] });
  return definitions.flatMap((one) => partsNeedingTrust(one, config).map((what) => ({ path: one.path, what })));
}

function partsNeedingTrust({ kind, fields, body }: Definition, config: Config): string[] {
  const has = (key: string) => Object.keys(fields.raw(key) ?? {}).length > 0;
  if (kind !== "agents") {
    return [...["hooks", "allowed-tools"].filter(has), ...(body.search(INLINE_SHELL) >= 0 ? ["inline shell"] : [])];
  }
  const loosens = fields.oneOf("permissionMode", ["acceptEdits", "auto", "bypassPermissions"]);
  const moves = modelNeedsTrust(fields.raw("model"), config);
  return [...["hooks", "mcpServers"].filter(has), ...(loosens ? ["permissionMode"] : []), ...(moves ? ["model"] : [])];
}

/** For an agent's model. A plain name, such as an alias, never leaves the session's provider. */
export function modelNeedsTrust(name: unknown, { usersCloud }: Config): boolean {
  return typeof name === "string" && /[/.:]/.test(name) && !isHarmlessModel(name, usersCloud);
}
