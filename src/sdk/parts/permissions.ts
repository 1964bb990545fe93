import { join } from "node:path";
import { claudeHome } from "../../config/locations.ts";
import { autoDisabledBy, bypassDisabledBy } from "../../config/managed/policy.ts";
import { type PermissionOptions, permissions } from "../../features/permissions/index.ts";
import { modeNamed, refuseDisabledMode } from "../../features/permissions/modes.ts";
import type { Locations } from "../../features/permissions/policy.ts";
import { realPath } from "../../platform/files/real-path.ts";
import { ownFiles } from "../../platform/sandbox/policy/own-files.ts";
import { gafferHome } from "../../platform/state/state.ts";
import type { Assembly, Part } from "../assembly.ts";
import { basesOf, once, rulesOf } from "../permission-rules.ts";

export const permissionsPart: Part = (assembly) => {
  const { options, config, env, state, services } = assembly;
  const mode = options.permissionMode && modeNamed(options.permissionMode);
  const disabledModes = { bypassPermissions: bypassDisabledBy(config), auto: autoDisabledBy(config) };
  refuseDisabledMode(mode, disabledModes);
  const onlyManagedAllows = config.managed.allowManagedPermissionRulesOnly;
  const ignoresFlag = onlyManagedAllows && options.allowedTools?.length && !assembly.child;
  const savesApprovals = state.durable && !onlyManagedAllows && options.savedApprovals !== false;
  const setup: PermissionOptions = {
    env,
    services,
    mode,
    onlyManagedAllows,
    rules: rulesOf(assembly),
    locations: locationsOf(assembly),
    processes: () => assembly.sandboxed,
    defaultMode: modeNamed(config.settings.permissions?.defaultMode ?? "default"),
    disabledModes,
    warnings: ignoresFlag
      ? ["--allowedTools is ignored: the managed settings set allowManagedPermissionRulesOnly."]
      : [],
    savesApprovals,
    savedIn: state.durable ? state.path("project", "permissions.json") : undefined,
  };
  return [(host) => permissions(host, setup)];
};

function locationsOf(assembly: Assembly): Locations {
  const { options, config, cwd, env, state } = assembly;

  const userScopes = [claudeHome(env), gafferHome(env)];
  const projectScopes = config.projectDirs.flatMap((folder) => [join(folder, ".claude"), join(folder, ".gaffer")]);
  const skills = userScopes.map((scope) => join(scope, "skills"));
  // A project's links could lead anywhere, so only the user's own are followed.
  const bundled = [
    ...config.plugins.map(({ root }) => realPath(root)),
    ...projectScopes.map((one) => join(one, "skills")),
  ];
  return {
    ...basesOf(assembly),
    skills,
    readable: once(() => [...bundled, ...[...skills, state.path("session")].map(realPath)]),
    scratch: once(() => ["scratch", "output"].map((name) => realPath(state.path("session", name)))),
    own: once(() => ownFiles(config, cwd, env, options)),
  };
}
