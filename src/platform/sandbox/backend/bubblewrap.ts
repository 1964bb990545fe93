import { isInside, pathKind } from "../../files/files.ts";
import { type AccessRule, byPrecedence, foldersToPin } from "../policy/access-rules.ts";

/** Root keeps the capabilities that override file ownership, and loses those that could undo a mount. */
const ROOT_KEEPS = ["CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_FOWNER"];

/**
 * The arguments that go before a command. There is no `--die-with-parent`, as a command may leave
 * a server running: the process tag reaches into the sandbox, so the session still ends it.
 */
export function bubblewrapArguments(rules: readonly AccessRule[], network: boolean): string[] {
  const present = byPrecedence(rules.filter(({ path, standIn }) => pathKind(path) && pathKind(standIn ?? path)));
  // A mount point cannot be renamed.
  const pins = foldersToPin(present).map((path): AccessRule => ({ path, access: "write" }));
  const wanted = byPrecedence([...present, ...pins]).filter(({ path }) => !/^\/(dev|proc)$/.test(path));
  // A mount fails if its path has gone by then, as the files of another worktree can. So none is made without need.
  const mounted = wanted.filter((rule) => !isReadOnlyAlready(rule, wanted));
  const emptied = mounted.filter(({ path, access }) => access === "none" && pathKind(path) === "folder");
  return [
    "--ro-bind",
    "/",
    "/",
    "--unshare-pid",
    "--unshare-ipc",
    ...(network ? [] : ["--unshare-net"]),
    ...(process.getuid?.() === 0 ? ["--cap-drop", "ALL", ...ROOT_KEEPS.flatMap((one) => ["--cap-add", one])] : []),
    ...mounted.flatMap(mountOf),
    // Last, so that the mount points inside them can still be made.
    ...emptied.flatMap(({ path }) => ["--remount-ro", path]),
    "--dev",
    "/dev",
    "--proc",
    "/proc",
    "--",
  ];
}

function isReadOnlyAlready(rule: AccessRule, rules: readonly AccessRule[]): boolean {
  const isReadOnly = (one?: AccessRule) => one?.access === "read" && !one.standIn;
  return isReadOnly(rule) && isReadOnly(rules.findLast((outer) => outer !== rule && isInside(outer.path, rule.path)));
}

function mountOf({ path, access, standIn }: AccessRule): string[] {
  if (access !== "none") return [access === "write" ? "--bind" : "--ro-bind", standIn ?? path, path];
  return pathKind(path) === "folder" ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path];
}
