import type { Config } from "../config/types.ts";
import type { Agent } from "../core/agent.ts";
import type { Extension, ExtensionFactory, Identity } from "../core/extension.ts";
import type { Budget } from "../core/model/budget.ts";
import type { Model } from "../core/model/model.ts";
import type { Services } from "../core/services.ts";
import type { Environment, Processes } from "../platform/process/spawn.ts";
import type { State } from "../platform/state.ts";

export interface Models {
  /** The model that the conversation is on now. */
  current(): Model;
  /** Any name that `--model` takes, or `fast`, `good` or `inherit`. */
  resolve(name: string): Promise<Model>;
  budget?: Budget;
}

/** What every part of a session is built from. */
export interface Assembly<Options = unknown> {
  options: Options;
  sessionId: string;
  /** The workspace's real path. */
  cwd: string;
  /** The host's environment, with the settings' `env` on top. */
  env: Environment;
  child?: Identity["child"];
  config: Config;
  state: State;
  /** For the harness's own commands, and in attended work the user's hooks and servers. */
  processes: Processes;
  /** For the model's commands and the checks: the same, but in the sandbox if there is one. */
  confined: Processes;
  /** Set in unattended work, where hooks and stdio MCP servers run the worker's files and so are confined too. */
  confinedFor?(kind: "hooks" | "servers"): Processes;
  models: Models;
  /** Parts fill in what they offer. Call through this object, as the order of filling is not fixed. */
  services: Services;
  /** For the session's children. */
  createSession(options: Options): Promise<Agent>;
  /** Extensions that serve the session's children too: with their tools, or as guards of their calls. */
  sharedWithChildren: { tools: Extension[]; guards: Extension[] };
}

/** Puts the extension on one of the lists of `lent` once it is made. */
export function sharedAs(list: Extension[], factory: ExtensionFactory): ExtensionFactory {
  return (host) => {
    const extension = factory(host);
    list.push(extension);
    return extension;
  };
}

/** Wires one feature. It returns nothing, and loads nothing, when the session has no use for it. */
export type Part<Options = unknown> = (assembly: Assembly<Options>) => ExtensionFactory[] | Promise<ExtensionFactory[]>;
