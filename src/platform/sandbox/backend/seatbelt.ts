// The sandbox on macOS.
import { type AccessRule, foldersToPin } from "../policy/access-rules.ts";

const BASE = [
  "(version 1)",
  "(allow default)",
  "(deny file-write*)",
  '(allow file-write* (regex #"^/dev/(null|zero|tty|ttys[0-9]+|ptmx|stdout|stderr|dtracehelper|fd/[0-9]+)$"))',
  // Commands may not inspect other processes, have a program outside act for them, or open the keychain.
  "(deny process-info* signal)",
  "(allow process-info* signal (target same-sandbox))",
  "(deny appleevent-send lsopen)",
  '(deny mach-lookup (global-name "com.apple.securityd.xpc"))',
];
const NO_NETWORK = [
  '(deny network-outbound (remote ip "*:*"))',
  '(allow network-outbound (remote ip "localhost:*"))',
  // The system's TLS needs this service to check a certificate. The keychain's files are hidden either way.
  '(deny mach-lookup (global-name "com.apple.SecurityServer"))',
];

/** The arguments that go before a command. The last rule that matches wins. Paths are parameters, so they stay text. */
export function seatbeltArguments(rules: readonly AccessRule[], network: boolean): string[] {
  const accessLines = rules.flatMap(({ access }, at) => {
    const place = `(subpath (param "P${at}"))`;
    // Metadata stays readable, or no path to a workspace inside a hidden folder could be resolved.
    const reading = `(${access === "none" ? "deny" : "allow"} file-read-data ${place})`;
    const sockets = access === "none" ? [`(deny network-outbound (remote unix-socket ${place}))`] : [];
    return [reading, `(${access === "write" ? "allow" : "deny"} file-write* ${place})`, ...sockets];
  });
  // Rules go by path, so a guarded file would lose its guard if a folder above it were renamed.
  const pinned = foldersToPin(rules);
  const pins = pinned.map((_, at) => `(deny file-write-unlink (literal (param "P${rules.length + at}")))`);
  const profile = [...BASE, ...(network ? [] : NO_NETWORK), ...accessLines, ...pins].join("\n");
  const paths = [...rules.map(({ path }) => path), ...pinned];
  return [...paths.flatMap((path, at) => ["-D", `P${at}=${path}`]), "-p", profile, "--"];
}
