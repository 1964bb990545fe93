import { resolve } from "node:path";
import { inspectConfig } from "../../config/load.ts";
import { trustFolder } from "../../config/trust/trusted-folders.ts";
import { isFolder } from "../../platform/files/files.ts";
import { realIfPresent } from "../../platform/files/real-path.ts";
import { print, printJson, table } from "../output.ts";

export async function trustCommand(given: string | undefined, flags: { json?: boolean; revoke?: boolean }) {
  const { env } = process;
  const named = realIfPresent(resolve(given ?? "."));
  const trusted = !flags.revoke;
  const enabled = trusted && isFolder(named) ? await waitingForTrust(named) : [];
  const folder = await trustFolder(named, env, { revoke: flags.revoke });
  if (flags.json) printJson({ folder, trusted, enabled });
  else print(trusted ? `Trusted ${folder} and all below it.` : `${folder} and all below it are no longer trusted.`);
  if (!flags.json && enabled.length > 0) {
    print("Now in force:");
    table(enabled.map(({ path, what }) => ["", what, path]));
  }
  return 0;
}

async function waitingForTrust(folder: string) {
  // An unreadable settings file must not stop `gaffer trust`. The next session reports it.
  return (await inspectConfig({ settingSources: ["project", "local"] }, process.env, folder)).withheld;
}
