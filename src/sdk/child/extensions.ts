// The extensions that only a child has.
import { join } from "node:path";
import type { ExtensionFactory } from "../../core/extension.ts";
import { parentLink } from "../../features/subagents/parent-link.ts";
import { teammate } from "../../features/subagents/teammate.ts";
import { writeAtomically } from "../../platform/files/files.ts";
import { type Assembly, sharedAs } from "../assembly.ts";

export function childExtensions({ options, state, services, sharedWithChildren }: Assembly): ExtensionFactory[] {
  const { parent, inherited, teammate: membership } = options;
  if (!parent || !inherited) return [];
  if (inherited.envScript) writeAtomically(join(state.dir("session"), "env.sh"), inherited.envScript);
  const link = sharedAs(sharedWithChildren.guards, (host) => parentLink(host, parent, services));
  return membership ? [link, (host) => teammate(host, membership, services)] : [link];
}
