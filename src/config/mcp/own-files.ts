// Where Gaffer keeps the servers that `gaffer mcp add` is given.
import { join } from "node:path";
import type { Environment } from "../../platform/process/spawn.ts";
import { gafferHome } from "../../platform/state/state.ts";

export const SERVER_SCOPES = ["local", "project", "user"] as const;
export type ServerScope = (typeof SERVER_SCOPES)[number];

/** It has the form of `.mcp.json`. */
export const PROJECT_SERVERS_FILE = ".gaffer/mcp.json";

/** Holds the user's servers under `mcpServers`, and the local ones under `projects.<folder>.mcpServers`. */
export const userServersFile = (env: Environment): string => join(gafferHome(env), "mcp.json");
