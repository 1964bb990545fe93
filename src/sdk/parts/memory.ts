import { resolve } from "node:path";
import { memoryFolders } from "../../config/locations.ts";
import { memory } from "../../features/memory/memory.ts";
import type { Part } from "../assembly.ts";

export const memoryPart: Part = ({ child, config, env, state }) => {
  if (child || !state.durable || config.settings.autoMemoryEnabled === false) return [];
  const folders = memoryFolders(config, state.path("user"), env);
  if (!env.GAFFER_MEMORY_DIR) return [memory(folders)];
  return [memory({ ...folders, own: resolve(env.GAFFER_MEMORY_DIR), project: folders.own })];
};
