// Finds the system's sandbox and tries it, as containers and some distributions forbid what it needs.
import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { realPath } from "../../files/real-path.ts";
import { execute } from "../../process/execute.ts";
import type { Processes } from "../../process/spawn.ts";
import { textOf } from "../credentials/clean-copy.ts";
import { type AccessRule, accessAt } from "../policy/access-rules.ts";
import { bubblewrapArguments } from "./bubblewrap.ts";
import { seatbeltArguments } from "./seatbelt.ts";

/** Gives the words that go before a command. */
export type Wrap = (rules: readonly AccessRule[]) => string[];

export interface SandboxProblem {
  cause: string;
  remedy: string;
}

const PROBE_TIMEOUT_MS = 20_000;

const INSTALL_COMMANDS: [RegExp, string][] = [
  [/debian|ubuntu/, "sudo apt install bubblewrap"],
  [/fedora|rhel|centos|amzn/, "sudo dnf install bubblewrap"],
  [/arch/, "sudo pacman -S bubblewrap"],
  [/suse/, "sudo zypper install bubblewrap"],
  [/alpine/, "apk add bubblewrap"],
];
const APPARMOR =
  "AppArmor forbids it user namespaces, as on Ubuntu from 24.04. " +
  "Allow them with `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`, or give bwrap an AppArmor profile.";
const CONTAINER =
  "A container must allow namespaces and mounts. With Docker, add " +
  "`--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`.";
const NAMESPACES =
  "The kernel must allow user namespaces: `sudo sysctl -w user.max_user_namespaces=15000`, " +
  "and on older Debian `kernel.unprivileged_userns_clone=1`.";

export async function probeSandbox(
  processes: Processes,
  rules: readonly AccessRule[],
  network: boolean,
): Promise<{ wrap: Wrap } | SandboxProblem> {
  const onMac = process.platform === "darwin";
  const folders = onMac ? ["/usr/bin"] : (processes.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  const copies = folders.map((folder) => realPath(join(folder, onMac ? "sandbox-exec" : "bwrap"))).filter(existsSync);
  // A copy that commands could replace would confine nothing.
  const tool = copies.find((path) => accessAt(rules, path) !== "write");
  if (!tool && onMac) return { cause: "/usr/bin/sandbox-exec is missing.", remedy: "It is a part of macOS." };
  if (!tool) {
    const cause = copies[0] ? `${copies[0]} lies where commands could replace it.` : "bwrap is not on the PATH.";
    return { cause, remedy: installAdvice(textOf("/etc/os-release") ?? "") };
  }
  const wrap: Wrap = (all) => [tool, ...(onMac ? seatbeltArguments(all, network) : bubblewrapArguments(all, network))];
  const command = [...wrap(rules), "/bin/sh", "-c", ":"];
  const { code, stderr, stopped } = await execute(processes, { command, cwd: "/", timeoutMs: PROBE_TIMEOUT_MS });
  if (code === 0) return { wrap };
  if (stopped) return { cause: `${tool} did not start in time.`, remedy: "Try again when the machine is less busy." };
  const cause = `${tool} does not work here (${stderr.trim() || `exit code ${code}`}).`;
  if (onMac) return { cause, remedy: "Start Gaffer outside any other sandbox, as macOS does not nest them." };
  return { cause, remedy: remedyFor(stderr, isContainer()) };
}

export function installAdvice(osRelease: string): string {
  const ids = (osRelease.match(/^ID(_LIKE)?=.*/gm) ?? []).join(" ");
  const command = INSTALL_COMMANDS.find(([systems]) => systems.test(ids))?.[1];
  return `Install the bubblewrap package${command ? ` (\`${command}\`)` : ""}.`;
}

/** `stderr` is bubblewrap's. */
export function remedyFor(stderr: string, inContainer: boolean): string {
  if (/uid map: Permission denied|RTM_NEWADDR/.test(stderr)) return APPARMOR;
  if (/Can't (find source|bind mount|create file|mkdir)/.test(stderr))
    return "Check that path in the sandbox settings.";
  return inContainer || /mount proc|pivot_root|make \/ slave/.test(stderr) ? CONTAINER : NAMESPACES;
}

function isContainer(): boolean {
  return ["/.dockerenv", "/run/.containerenv", "/var/run/secrets/kubernetes.io"].some((path) => existsSync(path));
}
