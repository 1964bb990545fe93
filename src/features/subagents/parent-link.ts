// The child's side: its calls pass through its parent's guards, and its mode, hooks, rules and folders follow its parent's.

import type { Extension, Host } from "../../core/extension.ts";
import { NO_ADDITIONS, type Services } from "../../core/services.ts";
import type { Call } from "../../core/tools/call.ts";
import { modeOf, modeTopic } from "../../core/tools/permission-mode.ts";
import { toolTraits } from "../../core/tools/tool.ts";
import { mayWrite } from "../../platform/shell/may-write.ts";
import type { CallFacts, Parent } from "./types.ts";

export function parentLink({ log }: Host, parent: Parent, services: Services): Extension {
  let parentMode = modeOf(log)();
  let revoke = () => {};
  let following: Promise<void> | undefined;
  let inherited = { additions: NO_ADDITIONS, confined: false };
  const factsOf = (call: Call): CallFacts => ({ ...call, tool: toolTraits(call.tool) });

  async function askParent() {
    const { mode, hooks, granted, additions, confined } = await parent.currentPolicy();
    inherited = { additions, confined };
    if (mode !== parentMode) log.append(modeTopic.note(mode));
    parentMode = mode;
    for (const source of hooks) services.addHooks(source, true);
    revoke();
    revoke = services.grant(granted);
  }

  /** Several judges of one call share one question to the parent. */
  const follow = () => (following ??= askParent().finally(() => (following = undefined)));

  services.followParent = follow;
  services.inherited = () => inherited;
  return {
    name: "parent",
    async aroundModel(step, next) {
      const reply = await next(step);
      await follow();
      return reply;
    },
    async judge(call) {
      // The parent may have changed during an earlier call of this reply. A hook that `follow` adds applies to this call.
      const [decision] = await Promise.all([parent.judge(factsOf(call)), follow()]);
      return decision;
    },
    beforeTool: (call) => parent.beforeTool(factsOf(call)),
    async beforeRun(call) {
      if (await mayWrite(call)) await parent.beforeRun(factsOf(call));
    },
    afterTool: (call, result) => parent.afterTool({ call: factsOf(call), result }),
  };
}
