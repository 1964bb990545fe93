import type { Agent } from "../core/agent.ts";
import type { Extension, ExtensionFactory, Identity } from "../core/extension.ts";
import type { Services } from "../core/services.ts";
import type { State } from "../platform/state/state.ts";
import type { Models } from "./models.ts";
import type { SessionOptions } from "./options.ts";
import type { SessionProcesses } from "./processes.ts";
import type { ResolvedOptions } from "./resolve-options.ts";

/**
 * What every part of a session is built from. It is complete before the first part runs, and no part changes it.
 * `services`, `fromCaller` and `sharedWithChildren` are filled later, as the session creates the parts' extensions.
 */
export interface Assembly extends ResolvedOptions, SessionProcesses {
  readonly child?: Identity["child"];
  readonly state: State;
  readonly models: Models;
  /** Whether Gaffer may keep a copy of a file: not if it holds secrets, or a rule forbids reading it. */
  mayCopy(path: string): Promise<boolean>;
  /** Starts a child in this process. */
  createSession(options: SessionOptions): Promise<Agent>;
  readonly services: Services;
  /** The extensions that hold the caller's own tools. */
  readonly fromCaller: Extension[];
  /** Extensions that serve the session's children too: with their tools, or as guards of their calls. */
  readonly sharedWithChildren: { tools: Extension[]; guards: Extension[] };
}

/** Wires one feature. It returns nothing, and loads nothing, when the session has no use for it. */
export type Part = (assembly: Assembly) => ExtensionFactory[] | Promise<ExtensionFactory[]>;

/** Adds the extension to one of the assembly's lists when it is created. */
export function sharedAs(list: Extension[], factory: ExtensionFactory): ExtensionFactory {
  return (host) => {
    const extension = factory(host);
    list.push(extension);
    return extension;
  };
}
