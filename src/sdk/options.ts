import type { ConfigOptions } from "../config/options.ts";
import type { Identity } from "../core/extension.ts";
import type { Listeners } from "../core/session.ts";
import type { Environment } from "../platform/process/spawn.ts";
import type { Secret } from "../platform/secrets/index.ts";
import type { ContextOptions } from "./parts/context.ts";
import type { VerifyOptions } from "./parts/gate.ts";
import type { HookOptions } from "./parts/hooks.ts";
import type { HostOptions } from "./parts/host.ts";
import type { InstructionOptions } from "./parts/instructions.ts";
import type { ModelOptions } from "./parts/models.ts";
import type { OutputOptions } from "./parts/output.ts";
import type { PermissionOptions } from "./parts/permissions.ts";
import type { PromptOptions } from "./parts/prompt.ts";
import type { SandboxOptions } from "./parts/sandbox.ts";
import type { SkillOptions } from "./parts/skills.ts";
import type { DelegationOptions } from "./parts/subagents.ts";
import type { TaskOptions } from "./parts/tasks.ts";
import type { ToolOptions } from "./parts/tools.ts";
import type { StorageOptions } from "./storage.ts";

/** Each part declares its own options, beside the code that reads them. */
export interface SessionOptions
  extends Listeners,
    ConfigOptions,
    ContextOptions,
    DelegationOptions,
    HookOptions,
    HostOptions,
    InstructionOptions,
    ModelOptions,
    OutputOptions,
    PermissionOptions,
    PromptOptions,
    SandboxOptions,
    SkillOptions,
    StorageOptions,
    TaskOptions,
    ToolOptions,
    VerifyOptions {
  /** The workspace. By default, the process's working folder. */
  cwd?: string;
  /** Used in place of `process.env`, for keys, for GAFFER_HOME and for every command. */
  env?: Environment;
  /** Turns of each run. After them the model gets one more, without tools, to wrap up. */
  maxTurns?: number;
  timeLimitMs?: number;
  /** @internal Set by the session that starts this one. */
  child?: Identity["child"];
  /** @internal What the starter of this session redacts, which `env` may no longer hold. */
  secrets?: readonly Secret[];
}
