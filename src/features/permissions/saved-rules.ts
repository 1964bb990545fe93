// The rules that the user chose to keep for a workspace, by an approval or with /permissions.
import { dirname } from "node:path";
import { userErrorMessage } from "../../core/errors.ts";
import { readText, writeAtomically } from "../../platform/files/files.ts";
import { withLock } from "../../platform/files/lock.ts";
import { makePrivateDir } from "../../platform/state/state.ts";
import { RULE_KINDS, type RuleKind } from "./rules/rules.ts";

const VERSION = 1;

export type RuleLists = Readonly<Record<RuleKind, readonly string[]>>;

export const NO_RULES: RuleLists = { deny: [], ask: [], allow: [] };

/** Throws if the file is there but cannot be understood. */
export function readSavedRules(path: string): RuleLists {
  try {
    const text = readText(path);
    if (text === undefined) return NO_RULES;
    const { version, allow, ask = [], deny = [] } = JSON.parse(text) ?? {};
    if (version !== VERSION) throw new Error(`its version is ${version}, and this Gaffer knows version ${VERSION}`);
    const lists = { allow, ask, deny };
    const isList = (list: unknown) => Array.isArray(list) && list.every((rule) => typeof rule === "string");
    const malformed = RULE_KINDS.find((kind) => !isList(lists[kind]));
    if (malformed) throw new Error(`"${malformed}" is not a list of rules`);
    return lists;
  } catch (error) {
    throw new Error(`Cannot use the saved approvals in ${path}: ${userErrorMessage(error)}. Mend or delete the file.`);
  }
}

/** Changes what is there, which another session may have just changed. A file that cannot be read is left alone. */
export async function changeSavedRules(path: string, change: (lists: RuleLists) => RuleLists): Promise<void> {
  makePrivateDir(dirname(path));
  await withLock(`${path}.lock`, () => {
    const { allow, ask, deny } = change(readSavedRules(path));
    const guards = { ...(ask.length > 0 && { ask }), ...(deny.length > 0 && { deny }) };
    writeAtomically(path, `${JSON.stringify({ version: VERSION, allow, ...guards }, null, 2)}\n`);
  });
}

export function withRules(lists: RuleLists, kind: RuleKind, texts: readonly string[]): RuleLists {
  return { ...lists, [kind]: [...new Set([...lists[kind], ...texts])] };
}

export function withoutRule(lists: RuleLists, kind: RuleKind, text: string): RuleLists {
  return { ...lists, [kind]: lists[kind].filter((one) => one !== text) };
}
