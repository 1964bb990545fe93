import { pathKind } from "../../files/files.ts";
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
  const mounted = byPrecedence([...present, ...pins]).filter(({ path }) => !/^\/(dev|proc)$/.test(path));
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

function mountOf({ path, access, standIn }: AccessRule): string[] {
  if (access !== "none") return [access === "write" ? "--bind" : "--ro-bind", standIn ?? path, path];
  return pathKind(path) === "folder" ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path];
}
