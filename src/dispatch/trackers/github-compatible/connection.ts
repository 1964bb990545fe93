import * as z from "zod";
import type { ForgeAccess, ForgeAdapter } from "./adapter.ts";
import { type Api, absentOn, statusOf } from "./api.ts";
import { type ForgePull, issue } from "./schemas.ts";

/** What every part of a forge's tracker works with. */
export interface Connection extends ForgeAccess {
  adapter: ForgeAdapter;
  /** For what was read of this board. */
  cacheFolder: string;
  warn(text: string): void;
  /** For text that is cached, or cut short. */
  redact(text: string): string;
}

export type MayWrite = (login: string | undefined) => Promise<boolean>;

const WRITING = ["write", "push", "maintain", "admin", "owner"];

/**
 * Asks the forge for each login's permission; `author_association` does not imply one. The answers are cached, so make
 * a new function for each decision: access can be withdrawn.
 */
export function writeAccess({ api, adapter, warn }: Connection): MayWrite {
  const answers = new Map<string, boolean>();
  const lookUp = async (login: string) => {
    const path = `/collaborators/${encodeURIComponent(login)}/permission`;
    const answer = await api.get(path, z.object({ permission: z.string() })).catch((error) => {
      if (statusOf(error) !== 403) return absentOn(404)(error);
      warn(`The forge will not say whether ${login} has write access, so they do not count. ${adapter.permissionHint}`);
    });
    return WRITING.includes(answer?.permission ?? "");
  };
  return async (login) => {
    if (!login) return false;
    if (!answers.has(login)) answers.set(login, await lookUp(login));
    return answers.get(login) === true;
  };
}

/** The oldest open pull request from a branch, or else the newest. Those from a fork's branch of that name are ignored. */
export async function pullFrom({ api, adapter }: Connection, branch: string): Promise<ForgePull | undefined> {
  const own = (await adapter.pullsFrom(api, branch)).filter(isOwnPull);
  return own.findLast((pull) => pull.state === "open") ?? own[0];
}

export const isOwnPull = ({ head, base }: ForgePull): boolean => head.repo?.id === base.repo?.id;

/** Undefined if it does not exist, or was deleted. */
export const readIssue = (api: Api, id: string | number) => api.get(`/issues/${id}`, issue).catch(absentOn(404, 410));
